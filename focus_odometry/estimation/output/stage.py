"""From the estimator's frames to what users get: the map frame, the output's rate, and the pose that was set."""

import copy
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pinocchio as pin

from focus_odometry.arrays import Array
from focus_odometry.estimation.estimate import Doubt, Estimate
from focus_odometry.estimation.event_log import EventLog
from focus_odometry.estimation.frame import FRAME_PERIOD_NS, FRAME_RATE
from focus_odometry.estimation.intake.intake import ArrivedPose, Sample
from focus_odometry.estimation.intake.sensor_time import SensorTime
from focus_odometry.estimation.kinematics.joint_history import JointHistory
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.kinematics.whole_body import WholeBody
from focus_odometry.estimation.output.anchor import Anchor
from focus_odometry.estimation.output.map_frame.pose_input import PoseInput
from focus_odometry.estimation.output.map_frame.tracker import MapTracker
from focus_odometry.estimation.output.propagate import HORIZON_NS, FastOutput, Propagator
from focus_odometry.estimation.output.schedule import Schedule
from focus_odometry.estimation.samples import ImuSample
from focus_odometry.parameters import Parameters

# After the clock has been set back by up to this, the poses are withheld until their stamps rise again.
LONGEST_WITHHOLDING_NS = 2_100_000_000


class OutputStage:
    """Each restart of the estimator gets a new stage."""

    def __init__(
        self, parameters: Parameters, robot: Robot, events: EventLog, sensor_time: SensorTime, joints: JointHistory
    ) -> None:
        self._events, self._sensor_time = events, sensor_time
        self._body = WholeBody(robot.description, parameters, joints)
        self._poses = PoseInput(parameters, robot.description, self._link_in_base, events)
        self._map = MapTracker(self._poses, events)
        self.anchor: Anchor | None = None
        self._doubt: Doubt | None = None
        self._last_ns: int | None = None
        rate = parameters.output_rate
        self._schedule, self._fast = Schedule(rate), FastOutput(rate) if rate > FRAME_RATE else None
        self._frames: tuple[Estimate, Estimate | None] | None = None
        """The estimate of the last frame, and of the one just before it."""
        self._propagator: Propagator | None = None

    def add_estimate(self, estimate: Estimate, doubt: Doubt | None = None) -> list[Estimate]:
        self._doubt = doubt
        estimate.map_from_odom = self._map.step(estimate, doubt)
        last = self._frames[0] if self._frames else None
        self._frames = estimate, last if last and estimate.stamp_ns - last.stamp_ns == FRAME_PERIOD_NS else None
        self._propagator = None
        if self._fast:
            return self._outputs(self._fast.add_frame(*self._frames))
        # Users may change what they get, and the frame's own estimate is still needed.
        return self._outputs([estimate.copy()] if self._schedule.is_due(estimate.stamp_ns) else [])

    def add_sample(self, sample: Sample) -> list[Estimate]:
        if isinstance(sample, ImuSample):
            if self._fast:
                return self._outputs(self._fast.add_imu(sample, may_run_ahead=self._events.fault is None))
        elif isinstance(sample, ArrivedPose):
            self._poses.add(*sample)
        return []

    def present(self, samples: Sequence[ImuSample], at_once: bool) -> Callable[[], Estimate | None]:
        """A function that any thread may call for a new estimate at the last of the recent `samples`.

        With `at_once`, the IMU is integrated now, which is cheaper if the function is called for most samples.
        """
        frames, anchor, doubt = self._frames, self.anchor, self._doubt
        if frames is None or (samples and samples[-1][0] - frames[0].stamp_ns > HORIZON_NS):
            return lambda: None
        if not at_once:
            # A reader must not place the feeder's anchor.
            recent = tuple(samples)
            return lambda: self._reader(Propagator(*frames), recent, copy.copy(anchor), doubt)()
        self._propagator = self._propagator or Propagator(*frames)
        return self._reader(self._propagator, samples, anchor, doubt)

    def finish(self) -> None:
        if self._poses.is_expected:
            self._map.finish()

    def set_pose(self, anchor: Anchor) -> None:
        self.anchor, self._doubt = anchor, None

    def _link_in_base(self, name: str, stamp_ns: int) -> pin.SE3:
        return self._body.link_in_base(name, self._sensor_time.stamp(stamp_ns))[0]

    def _reader(
        self, propagator: Propagator, samples: Sequence[ImuSample], anchor: Anchor | None, doubt: Doubt | None
    ) -> Callable[[], Estimate]:
        propagator.advance(samples)
        stamp_ns, motion = propagator.stamp_ns, propagator.motion()
        if anchor and not anchor.is_placed:
            anchor.place(propagator.estimate(stamp_ns, motion))
        return lambda: self._finished(propagator.estimate(stamp_ns, motion.copy()), anchor, doubt)

    def _outputs(self, estimates: list[Estimate]) -> list[Estimate]:
        outputs = [self._finished(each, self.anchor, self._doubt) for each in estimates]
        if self._sensor_time.steps and (last_ns := self._last_ns) is not None:
            outputs = [each for each in outputs if not 0 <= last_ns - each.stamp_ns < LONGEST_WITHHOLDING_NS]
        self._last_ns = outputs[-1].stamp_ns if outputs else self._last_ns
        return outputs

    def _finished(self, estimate: Estimate, anchor: Anchor | None, doubt: Doubt | None) -> Estimate:
        """Moved to the pose that was set, with the covariance of unchecked steps, and on the sensors' clock."""
        if anchor:
            estimate = anchor.moved(estimate)
        if doubt:
            estimate = estimate.copy(partial(_raised_covariances, estimate, doubt))
            estimate.is_unchecked = any(doubt.twist.tolist())
        estimate.stamp_ns = self._sensor_time.stamp(estimate.stamp_ns)
        return estimate


def _raised_covariances(estimate: Estimate, doubt: Doubt) -> tuple[Array, Array]:
    return estimate.pose_covariance + np.diag(doubt.pose**2), estimate.twist_covariance + np.diag(doubt.twist**2)
