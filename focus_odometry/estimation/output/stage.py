"""From the estimator's frames to what users get: the map frame, the output's rate, and the pose that was set."""

import numpy as np

from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.framing.frame import FRAME_PERIOD
from focus_odometry.estimation.intake.event_log import EventLog
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.output.anchor import Anchor
from focus_odometry.estimation.output.map_frame.pose_input import PoseInput
from focus_odometry.estimation.output.map_frame.tracker import MapTracker, Teach
from focus_odometry.estimation.output.predictor import Predictor
from focus_odometry.estimation.output.schedule import Schedule
from focus_odometry.estimation.samples import ImuSample
from focus_odometry.parameters import Parameters

FRAME_RATE = round(1.0 / FRAME_PERIOD)
# A fault takes about this long to show. Meanwhile the robot may go this fast, in m/s and rad/s.
SUSPECT_S = 3.0
UNKNOWN_SPEEDS = np.array((0.5, 0.5, 0.05, 0.0, 0.0, 0.3))


class OutputStage:
    """It serves one estimator, from its first frame to its last."""

    def __init__(self, parameters: Parameters, robot: Robot, events: EventLog, teach: Teach) -> None:
        self.poses = PoseInput(parameters, robot.description, events)
        self._map = MapTracker(self.poses, events, teach)
        self.anchor: Anchor | None = None
        self._last: Estimate | None = None
        rate = parameters.output_rate
        self._predictor = Predictor(rate) if rate > FRAME_RATE else None
        self._schedule = Schedule(rate)
        self.needs_imu = self._predictor is not None

    def add_estimate(self, estimate: Estimate) -> list[Estimate]:
        if self.poses.is_expected:
            estimate.map_from_odom = self._map.step(estimate)
        if self._predictor:
            return self._anchored(self._predictor.add_estimate(estimate))
        return self._anchored([estimate] if self._schedule.is_due(estimate.stamp_ns) else [])

    def add_imu(self, sample: ImuSample, may_run_ahead: bool) -> list[Estimate]:
        return self._anchored(self._predictor.add_imu(sample, may_run_ahead)) if self._predictor else []

    def finish(self) -> None:
        if self.poses.is_expected:
            self._map.finish()

    def continuation(self, lost_s: float = 0.0) -> Anchor | None:
        """What lets a new estimator go on from the last output, or from a pose that was set since.

        `lost_s` is a time for which the motion is unknown. The last poses before it count as wrong too.
        """
        last = self._last
        if last is None or (self.anchor and not self.anchor.is_placed):
            return self.anchor
        unknown = (lost_s + SUSPECT_S) * UNKNOWN_SPEEDS if lost_s else np.zeros(6)
        return Anchor(last.position, last.orientation_xyzw, last.pose_covariance + np.diag(unknown**2))

    def _anchored(self, outputs: list[Estimate]) -> list[Estimate]:
        if outputs:
            if self.anchor:
                outputs = [self.anchor.moved(output) for output in outputs]
            self._last = outputs[-1]
        return outputs
