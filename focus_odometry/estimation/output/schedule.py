"""Which stamps get an output."""


class Schedule:
    """Picks the first stamp at or after each multiple of the period.

    A period that had no stamp is made up by the next. So at the IMU's own rate, uneven stamps all pass.
    """

    def __init__(self, rate_hz: float) -> None:
        self._period_ns = round(1e9 / rate_hz)
        self._due_ns: int | None = None

    def is_due(self, stamp_ns: int) -> bool:
        """Call it once for each stamp, in rising order."""
        period_ns = self._period_ns
        if self._due_ns is None or not -period_ns <= stamp_ns - self._due_ns < 2 * period_ns:
            self._due_ns = stamp_ns - stamp_ns % period_ns
        if stamp_ns < self._due_ns:
            return False
        self._due_ns += period_ns
        return True
