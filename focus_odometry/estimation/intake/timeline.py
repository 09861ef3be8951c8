"""Telling a wild stamp from a gap or a jump back in time."""

import itertools
import math
from operator import itemgetter
from typing import Generic

from focus_odometry.estimation.intake.framing.framer import LONGEST_BRIDGED_GAP_NS
from focus_odometry.estimation.intake.readings import Drop, Reading
from focus_odometry.estimation.intake.spacing import MISSING_STEP, Spacing

# Samples off the timeline start a new one once they agree with each other for this long,
NEW_TIMELINE_NS = 200_000_000
NEW_TIMELINE_SAMPLES = 6
# or for this long, if they resume at a known rate and do not go back,
RESUMING_NS = 20_000_000
RESUMING_SAMPLES = 3
# or once they have caught up with the old one from this far behind.
SHORTEST_STEP_BACK_NS = 10_000_000
FEWEST_BEHIND = 3
MOST_STRAYS = 2000


class Timeline(Generic[Reading]):
    def __init__(self, drop: Drop) -> None:
        self._drop = drop
        self._spacing: Spacing[Reading] | None = None
        self._strays: list[Reading] = []
        self._expected_ns = 0.0

    @property
    def period_ns(self) -> float:
        """Zero until it is known."""
        return self._spacing.period_ns if self._spacing else 0.0

    def continue_from(self, earlier: "Timeline[Reading]") -> None:
        """Any stamps may follow, but they will come at the same rate."""
        self._expected_ns = earlier.period_ns or earlier._expected_ns

    def add(self, samples: list[Reading]) -> list[Reading]:
        placed = []
        for sample in samples:
            spacing = self._spacing
            if spacing and spacing.last_ns <= sample[0] <= spacing.newest_ns + LONGEST_BRIDGED_GAP_NS:
                if self._strays and _catch_up([stray[0] for stray in self._strays] + [sample[0]], spacing):
                    self._strays.append(sample)
                    placed += self._begin(self._strays.copy())
                    continue
                if self._strays:
                    self._drop_strays(spacing)
                placed += spacing.add(sample)
            elif self._strays and sample == self._strays[-1]:
                self._drop("repeated", 1)
            else:
                placed += self._add_stray(sample)
        return placed

    def finish(self) -> list[Reading]:
        if not self._spacing:
            return []
        self._strays.clear()
        return self._spacing.finish()

    def abandon(self) -> None:
        """The stamps so far were no good, so what waits cannot be placed."""
        self._spacing, self._strays = None, []

    def _drop_strays(self, spacing: Spacing[Reading]) -> None:
        for stray in self._strays:
            is_late = 0 < spacing.last_ns - stray[0] < LONGEST_BRIDGED_GAP_NS
            self._drop("out of order" if is_late else "wild stamp", 1)
            if is_late:
                spacing.expect_disorder()
        self._strays.clear()

    def _add_stray(self, sample: Reading) -> list[Reading]:
        strays = self._strays
        strays.append(sample)
        if len(strays) > MOST_STRAYS:
            self._drop("stamp does not advance", len(strays))
            strays.clear()
        if self._resume():
            return self._begin(strays.copy(), self.period_ns or self._expected_ns)
        # The middle of the first three, since one of them may be wild.
        if (
            len(strays) < NEW_TIMELINE_SAMPLES
            or abs(sample[0] - sorted(stray[0] for stray in strays[:3])[1]) < NEW_TIMELINE_NS
        ):
            return []
        runs = _runs(sorted(map(itemgetter(0), strays)))
        run = max(runs, key=len)
        if len(run) < NEW_TIMELINE_SAMPLES or run[-1] - run[0] < NEW_TIMELINE_NS:
            if len(runs) > NEW_TIMELINE_SAMPLES:
                del strays[0]
                self._drop("wild stamp", 1)
            return []
        members = [stray for stray in strays if run[0] <= stray[0] <= run[-1]]
        if len(members) < len(strays):
            self._drop("wild stamp", len(strays) - len(members))
        return self._begin(members)

    def _resume(self) -> bool:
        """Whether the strays follow the timeline after a gap, at its rate."""
        strays, period_ns = self._strays, self.period_ns or self._expected_ns
        return (
            len(strays) >= RESUMING_SAMPLES
            and strays[-1][0] - strays[0][0] >= RESUMING_NS
            and (self._spacing is None or strays[0][0] > self._spacing.last_ns)
            and abs((strays[-1][0] - strays[0][0]) / (len(strays) - 1) - period_ns) < (MISSING_STEP - 1.0) * period_ns
            and all(before[0] <= after[0] for before, after in itertools.pairwise(strays))
        )

    def _begin(self, members: list[Reading], period_ns: float = 0.0) -> list[Reading]:
        stamps_ns, old = sorted(map(itemgetter(0), members)), self._spacing
        placed = self.finish()
        floor_ns = old.last_ns if old and stamps_ns[0] > old.last_ns else -math.inf
        self._spacing, self._strays = Spacing(self._drop, stamps_ns, floor_ns, period_ns), []
        return placed + [each for sample in members for each in self._spacing.add(sample)]


def _catch_up(stamps_ns: list[int], spacing: Spacing[Reading]) -> bool:
    """Whether the stamps rise, with none missing, from behind the timeline: the clock was set back a little."""
    return (
        len(stamps_ns) > FEWEST_BEHIND
        and spacing.last_ns - stamps_ns[0] >= SHORTEST_STEP_BACK_NS
        and all(
            0 < after - before <= 2 * MISSING_STEP * spacing.period_ns
            for before, after in itertools.pairwise(stamps_ns)
        )
    )


def _runs(stamps_ns: list[int]) -> list[list[int]]:
    """Sorted stamps, split at each long gap."""
    breaks = [i for i in range(1, len(stamps_ns)) if stamps_ns[i] - stamps_ns[i - 1] > LONGEST_BRIDGED_GAP_NS]
    return [stamps_ns[a:b] for a, b in itertools.pairwise([0, *breaks, len(stamps_ns)])]
