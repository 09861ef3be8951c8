"""One self-contained web page about a replay."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from focus_odometry.errors import FocusError
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.evaluation.report.log import EstimateLog
from focus_odometry.recordings.trajectories.trajectory import Trajectory

if TYPE_CHECKING:
    from focus_odometry.evaluation.metrics.reference_offsets import ReferenceOffsets


class Report:
    """Collects estimates as they come. Use it as a context manager."""

    def __init__(self, title: str, facts: Mapping[str, str], reference: Trajectory | None = None) -> None:
        """`facts` are listed at the foot of the page. Every text is shown as text."""
        self._title, self._facts, self._reference = title, facts, reference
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

    def html(
        self,
        warnings: Sequence[str] = (),
        offsets: "ReferenceOffsets | None" = None,
        calibration: Mapping[str, str] | None = None,
    ) -> str:
        """`calibration` is that of the last `Status`."""
        # Matplotlib is slow to import, and a replay that is refused never needs it.
        from focus_odometry.evaluation.metrics.reference_checks import compare_with_reference
        from focus_odometry.evaluation.report.page import page

        if not self._log.count:
            raise FocusError("There is no pose to report on.")
        if self._time_went_back:
            warnings = [*warnings, "Time jumped back in the bag. This page shows the run before the jump."]
        pairs = None
        if self._reference is not None:
            pairs, faults = compare_with_reference(self._log.trajectory(), self._reference, offsets)
            warnings = [*warnings, *faults]
        return page(self._title, self._facts, warnings, self._log.digest(), pairs, calibration or {})
