"""The clock of the poses' stamps."""

REMEMBERED_STEPS = 16


class SensorTime:
    """From the steady time that the estimator runs on, back to the clock of the poses' stamps."""

    def __init__(self) -> None:
        self.steps: tuple[tuple[float, int], ...] = ()
        """The newest first: its steady time, and how far the stamps were ahead of that before."""
        self.ahead_ns = 0

    def step(self, steady_ns: float, ahead_ns: int) -> None:
        if ahead_ns != self.ahead_ns:
            self.steps = ((steady_ns, self.ahead_ns), *self.steps[: REMEMBERED_STEPS - 1])
            self.ahead_ns = ahead_ns

    def stamp(self, steady_ns: int) -> int:
        ahead_ns = self.ahead_ns
        for at_ns, before_ns in self.steps:
            if steady_ns <= at_ns:
                ahead_ns = before_ns
        return steady_ns + ahead_ns
