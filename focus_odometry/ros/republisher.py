"""The joints, and a maker's IMU, as standard messages, for robot_state_publisher, RViz and a SLAM."""

import math
import time
from collections.abc import Sequence
from typing import Any

from sensor_msgs.msg import Imu, JointState

from focus_odometry.estimation.conventions import DEGREES_PER_RADIAN
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.output.cdr import imu_bytes, joint_state_bytes
from focus_odometry.estimation.output.schedule import Schedule
from focus_odometry.estimation.samples import ImuSample, JointSample
from focus_odometry.parameters import Parameters
from focus_odometry.ros.conflicts import LISTENING, other_publishers

DEPTH = 100


class Republisher:
    def __init__(self, node: Any, parameters: Parameters, robot: Robot) -> None:
        rate = parameters.republish_rate
        self._imu = _Outlet(node, Imu, parameters.republished_imu_topic, "republished_imu_topic", rate)
        self._joints = _Outlet(node, JointState, parameters.republished_joints_topic, "republished_joints_topic", rate)
        joints_in, joints_out = parameters.joint_states_topic, parameters.republished_joints_topic
        self._joints_are_elsewhere: bool = node.resolve_topic_name(joints_in) != node.resolve_topic_name(joints_out)
        self._imu_frame = parameters.frame_prefix + parameters.imu_frame
        self._known = set(robot.description.joint_names)
        self._scale = 1.0 / DEGREES_PER_RADIAN if parameters.joint_unit == "deg" else 1.0
        self._due: list[ImuSample | JointSample] = []

    def poll(self, imu_is_a_makers: bool) -> bool:
        """Call this a few times a second. It says whether any sample is wanted."""
        return any([self._imu.poll(imu_is_a_makers), self._joints.poll(self._joints_are_elsewhere)])

    def take(self, sample: ImuSample | JointSample) -> None:
        outlet = self._imu if isinstance(sample, ImuSample) else self._joints
        if outlet.is_wanted and sample.stamp_ns >= 0 and outlet.schedule.is_due(sample.stamp_ns):
            self._due.append(sample)

    def publish(self) -> None:
        for sample in self._due:
            if isinstance(sample, ImuSample):
                self._imu.publisher.publish(imu_bytes(self._imu_frame, sample))
            elif (known := self._in_the_urdf(sample)).names:
                self._joints.publisher.publish(joint_state_bytes(known))
        self._due.clear()

    def notes(self) -> list[str]:
        return [
            f"{conflict} This node republishes nothing there meanwhile."
            for conflict in self._imu.conflicts + self._joints.conflicts
        ]

    def _in_the_urdf(self, sample: JointSample) -> JointSample:
        stamp_ns, names, positions, velocities, efforts = sample
        pairs = enumerate(zip(names, positions, strict=False))
        slots = [slot for slot, (name, position) in pairs if name in self._known and math.isfinite(position)]

        def picked(values: Sequence[float], scale: float) -> list[float]:
            return [scale * values[slot] for slot in slots] if len(values) == len(names) else []

        arrays = picked(positions, self._scale), picked(velocities, self._scale), picked(efforts, 1.0)
        return JointSample(stamp_ns, [names[slot] for slot in slots], *arrays)


class _Outlet:
    """It keeps silent while its topic has another publisher, or no subscriber."""

    def __init__(self, node: Any, message_class: Any, topic: str, parameter: str, rate: float) -> None:
        self._node, self._message_class, self._topic, self._parameter = node, message_class, topic, parameter
        self.schedule = Schedule(rate)
        self.publisher: Any = None
        self.is_wanted = False
        self.conflicts: list[str] = []
        self._from = time.monotonic() + LISTENING

    def poll(self, is_needed: bool) -> bool:
        if is_needed and self.publisher is None:
            self.publisher = self._node.create_publisher(self._message_class, self._topic, DEPTH)
        if self.publisher is not None:
            self.conflicts = other_publishers(self._node, self.publisher.topic_name, self._parameter)
            is_free = not self.conflicts and time.monotonic() > self._from
            self.is_wanted = is_needed and is_free and self.publisher.get_subscription_count() > 0
        return self.is_wanted
