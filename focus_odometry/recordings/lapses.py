"""Warnings about the times in a run without support, or with a high expected error."""

from focus_odometry.estimation.status import Lapse, Level, Notice, Status

# In nanoseconds. A shorter lapse is only a stumble, and is not reported.
SHORTEST_NS = 500_000_000
MOST_LISTED = 5


def lasting_lapses(status: Status) -> list[Lapse]:
    return [lapse for lapse in status.lapses if lapse.end_ns - lapse.begin_ns >= SHORTEST_NS]


def lapse_notices(status: Status, first_ns: int) -> list[Notice]:
    """One notice for each kind of lapse. Times count from `first_ns`, which is the first pose's stamp."""
    kinds: dict[tuple[str, str], list[Lapse]] = {}
    for lapse in lasting_lapses(status):
        kinds.setdefault((lapse.what, lapse.cure), []).append(lapse)
    notices = []
    for (what, cure), lapses in kinds.items():
        spans = [
            f"{(each.begin_ns - first_ns) * 1e-9:.1f} to {(each.end_ns - first_ns) * 1e-9:.1f} s" for each in lapses
        ]
        when = ", ".join(spans[:MOST_LISTED]) + (f" and {more} more" if (more := len(spans[MOST_LISTED:])) else "")
        seconds = sum(each.end_ns - each.begin_ns for each in lapses) * 1e-9
        notices.append(Notice(Level.WARN, f"For {seconds:.1f} s ({when}), {what}. {cure}".strip()))
    return notices
