"""One self-contained web page about a replay."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from focus_odometry.errors import FocusError
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.status import Level, Notice, Status
from focus_odometry.evaluation.report.log import EstimateLog
from focus_odometry.recordings.trajectories.trajectory import Trajectory

if TYPE_CHECKING:
    from focus_odometry.evaluation.field.result import Result


class Report:
    """Collects estimates as they come. Use it as a context manager."""

    def __init__(self, title: str, facts: Mapping[str, str]) -> None:
        """`facts` are listed at the foot of the page. Every text is shown as text."""
        self._title, self._facts = title, facts
        self._log = EstimateLog()
        self._last_stamp_ns: int | None = None
        self._time_went_back = False

    def __enter__(self) -> "Report":
        return self

    def __exit__(self, *_: object) -> None:
        self._log.close()

    def add(self, estimate: Estimate) -> None:
        if self._last_stamp_ns is not None and estimate.stamp_ns <= self._last_stamp_ns:
            self._time_went_back = True
        if not self._time_went_back:
            self._last_stamp_ns = estimate.stamp_ns
            self._log.add(estimate)

    def trajectory(self) -> Trajectory:
        return self._log.trajectory()

    def html(self, result: "Result", notices: Sequence[Notice] = (), status: Status | None = None) -> str:
        """`status` is the run's last."""
        # Matplotlib is slow to import, and a replay that is refused never needs it.
        from focus_odometry.evaluation.report.page import page

        if not self._log.count:
            raise FocusError("There is no pose to report on.")
        # Each text once, with the time at which it first arose.
        notices = [next(each for each in notices if each.text == text) for text in {each.text: 0 for each in notices}]
        warnings = ["Time jumped back in the bag. This page shows the run before the jump."] * self._time_went_back
        notices += [Notice(Level.WARN, text) for text in (*warnings, *result.warnings)]
        return page(self._title, self._facts, notices, self._log.digest(), result, status)
