"""Outputs at the IMU's rate, between the estimator's frames."""

import math
from collections import deque

from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.frame import FRAME_PERIOD_NS, IMU_GAP
from focus_odometry.estimation.intake.readings import MOST_WAITING
from focus_odometry.estimation.output.schedule import Schedule
from focus_odometry.estimation.output.strapdown import (
    ANGULAR,
    FEET,
    HORIZON_NS,
    IDENTITY,
    LINEAR,
    ORIENTATION,
    POSITION,
    Strapdown,
)
from focus_odometry.estimation.quaternions import normalized
from focus_odometry.estimation.samples import ImuSample

# A correction enters the pose evenly over this time, by when the next one is due.
BLEND_NS = FRAME_PERIOD_NS


class Predictor:
    """Gives the newest estimate that is not later than a sample, carried forward to that sample's stamp.

    A sample for which there is none yet waits, so frames that are held back or late cost no outputs. One that lies
    in a gap or a refusal gets none.
    """

    def __init__(self, rate_hz: float) -> None:
        self._schedule = Schedule(rate_hz)
        self._waiting: deque[ImuSample] = deque(maxlen=MOST_WAITING)
        self._used: deque[ImuSample] = deque()
        """Back to the last one that is not after the newest estimate."""
        self._track: Strapdown | None = None
        self._shown: Strapdown | None = None
        """The track of the last output, while it still runs beside a newer one."""
        self._shown_ns = self._blend_end_ns = 0
        self._offset = [0.0] * FEET.stop

    def add_estimate(self, estimate: Estimate) -> list[Estimate]:
        track, waiting, used = self._track, self._waiting, self._used
        follows = track is not None and estimate.stamp_ns - track.estimate.stamp_ns == FRAME_PERIOD_NS
        outputs = []
        while waiting and waiting[0].stamp_ns < estimate.stamp_ns:
            outputs += self._take(waiting.popleft(), is_covered=follows)
        while len(used) > 1 and used[1].stamp_ns <= estimate.stamp_ns:
            used.popleft()
        self._track = newer = Strapdown(estimate, track if follows else None)
        if not follows:
            self._shown = None
        newer.advance_through(used)
        return outputs

    def add_imu(self, sample: ImuSample, may_run_ahead: bool) -> list[Estimate]:
        """`may_run_ahead` is False while frames are refused: the sample may be what is wrong."""
        self._waiting.append(sample)
        return self._run_ahead() if may_run_ahead else []

    def _run_ahead(self) -> list[Estimate]:
        track, waiting, outputs = self._track, self._waiting, []
        while track and waiting:
            stamp_ns = waiting[0].stamp_ns
            if stamp_ns - track.estimate.stamp_ns > HORIZON_NS or stamp_ns - track.stamp_ns > IMU_GAP * 1e9:
                break
            outputs += self._take(waiting.popleft(), is_covered=True)
        return outputs

    def _take(self, sample: ImuSample, is_covered: bool) -> list[Estimate]:
        used, track, shown = self._used, self._track, self._shown
        before = used[-1] if used else sample
        used.append(sample)
        if track is None or not is_covered or sample.stamp_ns < track.stamp_ns:
            return []
        if sample.stamp_ns > track.stamp_ns:
            track.advance(before, sample)
        if shown is not None and shown is not track:
            if sample.stamp_ns - shown.stamp_ns > IMU_GAP * 1e9:
                self._shown = None
            else:
                shown.advance(before, sample)
        return [self._output(track)] if self._schedule.is_due(sample.stamp_ns) else []

    def _output(self, track: Strapdown) -> Estimate:
        motion = track.motion()
        if self._shown is not track:
            self._begin_blend(track, motion)
        self._shown_ns = track.stamp_ns
        return track.as_estimate(self._blended(motion, track.stamp_ns))

    def _begin_blend(self, track: Strapdown, motion: list[float]) -> None:
        """The pose goes on from where the last track would have had it. The twist takes the correction at once."""
        old = self._blended(self._shown.motion(), self._shown_ns) if self._shown else motion
        if sum(a * b for a, b in zip(old[ORIENTATION], motion[ORIENTATION], strict=True)) < 0.0:
            old[ORIENTATION] = [-value for value in old[ORIENTATION]]
        self._offset = offset = [a - b for a, b in zip(old, motion, strict=True)]
        offset[LINEAR.start : ANGULAR.stop] = [0.0] * 6
        self._blend_end_ns = self._shown_ns + BLEND_NS
        self._shown = track

        # A difference of quaternions is half of the angle.
        withheld = [math.hypot(*offset[POSITION]) ** 2] * 3 + [4.0 * math.hypot(*offset[ORIENTATION]) ** 2] * 3
        track.covariances[0] += IDENTITY * withheld

    def _blended(self, motion: list[float], stamp_ns: int) -> list[float]:
        share = (self._blend_end_ns - stamp_ns) / BLEND_NS
        if share <= 0.0:
            return motion
        blended = [value + share * offset for value, offset in zip(motion, self._offset, strict=True)]
        blended[ORIENTATION] = normalized(blended[ORIENTATION])
        return blended
