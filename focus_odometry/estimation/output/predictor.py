"""Outputs at the IMU's rate, between the estimator's frames."""

import math
from collections import deque

import numpy as np

from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.framing.frame import FRAME_PERIOD_NS, IMU_GAP
from focus_odometry.estimation.framing.framer import BUFFERED_SAMPLES
from focus_odometry.estimation.output.quaternions import normalized
from focus_odometry.estimation.output.schedule import Schedule
from focus_odometry.estimation.output.strapdown import ANGULAR, FEET, LINEAR, ORIENTATION, POSITION, Strapdown
from focus_odometry.estimation.samples import ImuSample

# How far the IMU alone may carry an estimate: a frame, and joints that arrive 0.1 s late. Later samples wait.
HORIZON_NS = 150_000_000
# A correction enters the pose evenly over this time, by when the next one is due.
BLEND_NS = FRAME_PERIOD_NS
IDENTITY = np.eye(6)


class Predictor:
    """Gives the newest estimate that is not later than a sample, carried forward to that sample's stamp.

    A sample for which there is none yet waits, so frames that are held back or late cost no outputs. One that lies
    in a gap or a refusal gets none.
    """

    def __init__(self, rate_hz: float) -> None:
        self._schedule = Schedule(rate_hz)
        self._waiting: deque[ImuSample] = deque(maxlen=BUFFERED_SAMPLES)
        self._used: deque[ImuSample] = deque()
        """Back to the last one that is not after the newest estimate."""
        self._track: Strapdown | None = None
        self._shown: Strapdown | None = None
        """The track of the last output, while it still runs beside a newer one."""
        self._shown_ns = self._blend_end_ns = 0
        self._offset = [0.0] * FEET.stop
        self._covariances = self._covariance_growth = np.zeros((2, 6, 6))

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
        before = None
        for sample in used:
            if sample.stamp_ns > estimate.stamp_ns:
                newer.advance(before or sample, sample)
            before = sample
        return outputs

    def add_imu(self, sample: ImuSample, may_run_ahead: bool) -> list[Estimate]:
        """`may_run_ahead` is False while frames are held back or refused: the sample may be what is wrong."""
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
        stamp_ns, estimate, motion = track.stamp_ns, track.estimate, track.motion()
        if self._shown is not track:
            self._begin_blend(track, motion)
        self._shown_ns = stamp_ns
        values = np.array(self._blended(motion, stamp_ns))
        covariances = self._covariances + self._covariance_growth * ((stamp_ns - estimate.stamp_ns) * 1e-9) ** 2
        output = estimate.copy()
        output.stamp_ns = stamp_ns
        output.position, output.orientation_xyzw = values[POSITION], values[ORIENTATION]
        output.linear_velocity_base, output.angular_velocity_base = values[LINEAR], values[ANGULAR]
        output.foot_positions = values[FEET].reshape(2, 3)
        output.pose_covariance, output.twist_covariance = covariances[0], covariances[1]
        return output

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
        estimate = track.estimate
        self._covariances = np.array((estimate.pose_covariance + IDENTITY * withheld, estimate.twist_covariance))
        self._covariance_growth = IDENTITY * track.variance_growth()[:, None]

    def _blended(self, motion: list[float], stamp_ns: int) -> list[float]:
        share = (self._blend_end_ns - stamp_ns) / BLEND_NS
        if share <= 0.0:
            return motion
        blended = [value + share * offset for value, offset in zip(motion, self._offset, strict=True)]
        blended[ORIENTATION] = normalized(blended[ORIENTATION])
        return blended
