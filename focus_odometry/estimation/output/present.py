"""The estimate at the newest IMU sample, for a reader that does not wait."""

from collections.abc import Callable, Sequence
from functools import partial

from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.frame import FRAME_PERIOD_NS
from focus_odometry.estimation.output.strapdown import HORIZON_NS, Strapdown
from focus_odometry.estimation.samples import ImuSample


class Present:
    """Unlike `Predictor`, it takes each correction at once: a controller wants the best estimate, not a smooth one."""

    def __init__(self) -> None:
        self._estimate: Estimate | None = None
        self._earlier: Estimate | None = None
        """That of the frame before."""
        self._track: Strapdown | None = None

    def add_estimate(self, estimate: Estimate) -> None:
        last, self._estimate = self._estimate, estimate
        self._earlier = last if last and estimate.stamp_ns - last.stamp_ns == FRAME_PERIOD_NS else None

    def now(self, samples: Sequence[ImuSample]) -> Estimate | None:
        """For the thread that feeds. It goes on from its last call. `samples` are the most recent."""
        if self._estimate is None:
            return None
        track = self._track
        if track is None or track.estimate is not self._estimate:
            previous = track if track and track.estimate is self._earlier else _track_of(self._earlier)
            self._track = track = Strapdown(self._estimate, previous)
        return _carried(track, samples)

    def later(self, samples: Sequence[ImuSample]) -> Callable[[], Estimate | None]:
        """The same, as a function that shares nothing that changes, so that any thread may call it."""
        return partial(_carried_afresh, self._estimate, self._earlier, tuple(samples))


def _track_of(estimate: Estimate | None) -> Strapdown | None:
    return Strapdown(estimate, None) if estimate else None


def _carried_afresh(
    estimate: Estimate | None, earlier: Estimate | None, samples: Sequence[ImuSample]
) -> Estimate | None:
    return _carried(Strapdown(estimate, _track_of(earlier)), samples) if estimate else None


def _carried(track: Strapdown, samples: Sequence[ImuSample]) -> Estimate | None:
    if not samples or samples[-1].stamp_ns <= track.estimate.stamp_ns:
        return track.estimate
    if samples[-1].stamp_ns - track.estimate.stamp_ns > HORIZON_NS:
        return None
    track.advance_through(samples)
    return track.as_estimate(track.motion())
