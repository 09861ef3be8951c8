"""Foot weights without a network: each foot is trusted wholly or not at all."""

from dataclasses import dataclass

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.errors import FocusError
from focus_odometry.estimation.frame import FRAME_PERIOD, GRAVITY, Frame
from focus_odometry.estimation.kinematics.foot_forces import upward_forces
from focus_odometry.estimation.kinematics.robot import Robot

# Seconds without efforts after which they are taken to be missing rather than late.
EFFORT_PATIENCE = 0.5
# A standing robot's feet each bear half its weight, give or take this share.
EVEN_LOAD = 0.1


@dataclass(frozen=True)
class LoadGate:
    """A Schmitt trigger on each foot's load, as Pronto gates contact (Camurri et al., 2020)."""

    touchdown_load: float | Array
    """As a share of the robot's weight."""
    release_ratio: float | Array
    """The load at which a foot lets go, as a share of `touchdown_load`."""

    def contacts(self, loads: Array, contacts_before: Array) -> Array:
        return np.asarray(loads > self.touchdown_load * np.where(contacts_before, self.release_ratio, 1.0))


@dataclass(frozen=True)
class SetDownGate(LoadGate):
    """Also finds the floor when a robot is set down gently on both feet, which loads neither enough by itself."""

    def contacts(self, loads: Array, contacts_before: Array) -> Array:
        is_set_down = ~contacts_before.any(axis=0) & (np.abs(loads - 0.5) < EVEN_LOAD).all(axis=0)
        return np.asarray(super().contacts(loads, contacts_before) | is_set_down)


@dataclass(frozen=True)
class HeightGate:
    height_margin: float | Array
    """The higher sole counts too when it is within this of the lower one, in metres."""

    def contacts(self, heights: Array) -> Array:
        return np.asarray(heights <= heights.min(axis=0) + self.height_margin)


def foot_loads(robot: Robot, joint_positions: Array, joint_efforts: Array, rotation: Array) -> Array:
    """The upward force on each sole, as a share of the robot's weight."""
    return upward_forces(robot, joint_positions, joint_efforts, rotation) / (robot.mass * GRAVITY)


class LowestFoot:
    def __init__(self, robot: Robot, gate: HeightGate) -> None:
        self._robot = robot
        self._gate = gate

    def weights(self, frame: Frame, rotation: Array) -> Array:
        heights = self._robot.poses(frame.joint_positions).foot_positions.dot(rotation[2])
        return self._gate.contacts(heights).astype(float)


class TorqueThreshold:
    """Across a short lapse in the efforts, it trusts the lowest foot."""

    def __init__(self, robot: Robot, gate: LoadGate) -> None:
        if robot.mass <= 0.0:
            raise FocusError(
                "The method torque_threshold needs the URDF's masses, and it has none. Set another method."
            )
        self._robot = robot
        self._gate = gate
        self._lowest_foot = LowestFoot(robot, HeightGate(0.0))
        # A robot that starts at rest may never reach the touchdown load.
        self._contacts: Array = np.ones(2, dtype=bool)
        self._efforts_seen = False
        self._time_without_efforts = 0.0

    def weights(self, frame: Frame, rotation: Array) -> Array:
        efforts = frame.joint_efforts
        # Drivers without torque sensing often fill the field with zeros.
        if efforts is not None and (self._efforts_seen or efforts.any()):
            self._efforts_seen, self._time_without_efforts = True, 0.0
            loads = foot_loads(self._robot, frame.joint_positions, efforts, rotation)
            self._contacts = self._gate.contacts(loads, self._contacts)
        else:
            self._time_without_efforts += FRAME_PERIOD
            if self._time_without_efforts > EFFORT_PATIENCE:
                raise FocusError(
                    "The method torque_threshold needs the legs' efforts, and the joint states carry none. "
                    "Set method to focus, which does without."
                )
            self._contacts = self._lowest_foot.weights(frame, rotation) > 0.0
        return self._contacts.astype(float)
