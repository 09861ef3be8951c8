"""Telling a wild stamp from a gap or a jump back in time."""

import itertools
import math
from collections.abc import Callable
from operator import itemgetter
from typing import Generic

from focus_odometry.estimation.framing.framer import LONGEST_BRIDGED_GAP_NS
from focus_odometry.estimation.intake.readings import SECOND_NS, Drop, Reading
from focus_odometry.estimation.intake.spacing import Spacing

# Samples off the timeline start a new one once they agree with each other for this long.
NEW_TIMELINE_NS = 200_000_000
NEW_TIMELINE_SAMPLES = 6
MOST_STRAYS = 2000


class Timeline(Generic[Reading]):
    def __init__(self, emit: Callable[[Reading], None], drop: Drop, on_break: Callable[[int], None]) -> None:
        """`on_break` gets the step from one timeline to the next, which is negative for a jump back."""
        self._emit: Callable[[Reading], None] = emit
        self._drop = drop
        self._on_break = on_break
        self._spacing: Spacing[Reading] | None = None
        self._strays: list[Reading] = []
        self._longest_gap_ns = 0

    @property
    def rate_hz(self) -> float:
        return SECOND_NS / self._spacing.period_ns if self._spacing else 0.0

    @property
    def longest_gap_s(self) -> float:
        return max(self._longest_gap_ns, self._spacing.longest_step_ns if self._spacing else 0) / SECOND_NS

    def add(self, sample: Reading) -> None:
        spacing, strays = self._spacing, self._strays
        if spacing and spacing.last_ns <= sample[0] <= spacing.newest_ns + LONGEST_BRIDGED_GAP_NS:
            if strays:
                self._drop_strays(spacing)
            spacing.add(sample)
        elif strays and sample == strays[-1]:
            self._drop("repeated", 1)
        else:
            strays.append(sample)
            if len(strays) > MOST_STRAYS:
                self._drop("stamp does not advance", len(strays))
                strays.clear()
            elif len(strays) >= NEW_TIMELINE_SAMPLES:
                # The middle of the first three, since one of them may be wild.
                begin_ns = sorted(stray[0] for stray in strays[:3])[1]
                if abs(sample[0] - begin_ns) >= NEW_TIMELINE_NS:
                    self._try_new_timeline()

    def finish(self) -> None:
        if self._spacing:
            self._drop_strays(self._spacing)
            self._spacing.finish()

    def _drop_strays(self, spacing: Spacing[Reading]) -> None:
        for stray in self._strays:
            is_late = 0 < spacing.last_ns - stray[0] < LONGEST_BRIDGED_GAP_NS
            self._drop("out of order" if is_late else "wild stamp", 1)
            if is_late:
                spacing.expect_disorder()
        self._strays.clear()

    def _try_new_timeline(self) -> None:
        runs = _runs(sorted(map(itemgetter(0), self._strays)))
        run = max(runs, key=len)
        if len(run) < NEW_TIMELINE_SAMPLES or run[-1] - run[0] < NEW_TIMELINE_NS:
            if len(runs) > NEW_TIMELINE_SAMPLES:
                del self._strays[0]
                self._drop("wild stamp", 1)
            return
        members = [stray for stray in self._strays if run[0] <= stray[0] <= run[-1]]
        if len(members) < len(self._strays):
            self._drop("wild stamp", len(self._strays) - len(members))
        self._strays.clear()
        floor_ns = -math.inf
        if old := self._spacing:
            old.finish()
            step_ns = run[0] - old.last_ns
            self._longest_gap_ns = max(self._longest_gap_ns, old.longest_step_ns, step_ns)
            floor_ns = old.last_ns if step_ns > 0 else floor_ns
            self._on_break(step_ns)
        self._spacing = Spacing(self._emit, self._drop, run, floor_ns)
        for sample in members:
            self._spacing.add(sample)


def _runs(stamps_ns: list[int]) -> list[list[int]]:
    """Sorted stamps, split at each long gap."""
    breaks = [i for i in range(1, len(stamps_ns)) if stamps_ns[i] - stamps_ns[i - 1] > LONGEST_BRIDGED_GAP_NS]
    return [stamps_ns[a:b] for a, b in itertools.pairwise([0, *breaks, len(stamps_ns)])]
