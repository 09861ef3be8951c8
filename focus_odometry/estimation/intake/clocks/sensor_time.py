"""From the steady time that the estimator runs on, back to the sensors' clock."""

from focus_odometry.estimation.intake.readings import SECOND_NS

# After a step back of up to this, the stamps advance at half speed until they have met the clock, and so keep rising.
LONGEST_EASED_STEP_NS = 2 * SECOND_NS
REMEMBERED_STEPS = 16


class SensorTime:
    def __init__(self) -> None:
        self.steps: tuple[tuple[int, int, int], ...] = ()
        """The newest first: its steady time, and how far the stamps were ahead of that before and after."""
        self.ahead_ns = 0

    def step(self, steady_ns: float, ahead_ns: int) -> bool:
        """Whether that is a change."""
        if ahead_ns == self.ahead_ns:
            return False
        at_ns = int(steady_ns)
        self.steps = ((at_ns, self.stamp(at_ns) - at_ns, ahead_ns), *self.steps[: REMEMBERED_STEPS - 1])
        self.ahead_ns = ahead_ns
        return True

    def stamp(self, steady_ns: int) -> int:
        before_ns = 0
        for at_ns, before_ns, after_ns in self.steps:
            if steady_ns > at_ns:
                is_eased = before_ns - after_ns <= LONGEST_EASED_STEP_NS
                return steady_ns + (max(after_ns, before_ns - (steady_ns - at_ns) // 2) if is_eased else after_ns)
        return steady_ns + before_ns
