"""What the estimator gives for each frame."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from enum import Enum
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.expected_error import ExpectedError
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.kinematics.robot import Poses
from focus_odometry.estimation.rotations import from_quaternion

# Below this neither foot gives the filter anything, and no jump lasts this many frames.
USELESS_WEIGHT = 0.1
LONGEST_FLIGHT_FRAMES = 50
# In rad/s, for a leg's joints together.
MOVING_LEG = 0.6

Covariances = Callable[[], tuple[Array, Array]]
"""Builds the covariances of a pose and of a twist."""
# The layout of a motion: the base's pose and twist, and the soles' positions, in one array.
POSITION, ORIENTATION, LINEAR, ANGULAR, FEET = slice(0, 3), slice(3, 7), slice(7, 10), slice(10, 13), slice(13, 19)
DEFERRED = np.empty(0)
"""Stands in for a covariance until `Estimate.defer_covariances` is called."""


class Support(Enum):
    FEET = "on its feet"
    FLIGHT = "in flight"
    CARRIED = "hanging or carried"
    SEATED = "seated"
    FALLEN = "fallen"

    @property
    def is_lacking(self) -> bool:
        """Whether the feet have not supported the robot for longer than a jump lasts."""
        return self not in (Support.FEET, Support.FLIGHT)


@dataclass(slots=True)
class ImuState:
    """The IMU's state, in the axes that it reports in."""

    position: Array
    rotation: Array
    velocity_world: Array
    angular_velocity_imu: Array


class Doubt(NamedTuple):
    """The standard deviations that are added to the covariances while steps are unchecked."""

    pose: Array
    twist: Array


@dataclass(slots=True)
class MapTransform:
    """The pose of `odom` in the map."""

    position: Array
    orientation_xyzw: Array
    base_covariance: Array
    """Of the base's pose in the map, about the map's axes."""
    map_in_level: tuple[Array, Array] | None = None
    """The map's position and quaternion in a frame that is level, with the floor at zero."""


@dataclass(slots=True)
class Estimate:
    """The base frame's state in `odom`, whose origin is on the floor under the first pose.

    Covariances are 6 x 6, linear before angular, as in `nav_msgs/Odometry`: the pose's about the
    axes of `odom`, the twist's about those of the base. Feet are ordered left, right.
    """

    stamp_ns: int
    position: Array
    orientation_xyzw: Array
    linear_velocity_base: Array
    angular_velocity_base: Array
    pose_covariance: Array
    twist_covariance: Array
    foot_weights: Array
    """How far each foot's kinematics were trusted, from 0 to 1."""
    foot_positions: Array
    """The soles in `odom`, 2 x 3."""
    leg_joint_speeds: Array
    """The norm of each leg's joint velocities, in rad/s."""
    imu: ImuState | None = None
    """At the estimator's last frame, and not moved by `set_pose`: what faster outputs are predicted from."""
    map_from_odom: MapTransform | None = None
    """None until an external pose has been used."""
    support: Support = Support.FEET
    leg_misfit: float = 0.0
    """How far the surer foot's kinematics were from what the filter expected, in m/s."""
    ahrs_yaw_is_rejected: bool = False
    """Whether the heading that the IMU reports has left the gyro, and is not followed."""
    calibration: Calibration | None = None
    """What has been learnt, as of at most a second ago. None for a method that learns nothing."""
    expected_error: ExpectedError | None = None
    """None for the methods other than `focus`, and in the first frames."""
    foot_contacts: Sequence[float] = (0.0, 0.0)
    """How likely each foot is to be planted, from 0 to 1."""
    is_unchecked: bool = False
    """Whether both covariances are raised, as during steps that are yet to be checked."""
    kinematics: Poses | None = None
    """The soles and the base as the IMU saw them in the estimator's last frame."""
    pending_turn: float = 0.0
    """The part of the heading's correction that has yet to enter the pose, in radians, since `odom` must not jump."""
    _covariances: Covariances | None = field(default=None, repr=False, compare=False)

    def defer_covariances(self, build: Covariances) -> None:
        """They are built when the first of them is read. `build` must not depend on anything that changes."""
        self._covariances = build
        del self.pose_covariance, self.twist_covariance

    if not TYPE_CHECKING:  # A type checker would take every name for an attribute.

        def __getattr__(self, name: str) -> Array:
            if name in _COVARIANCES and (build := self._covariances):
                for each, covariance in zip(_COVARIANCES, build(), strict=True):
                    try:  # One that has been assigned meanwhile stays.
                        object.__getattribute__(self, each)
                    except AttributeError:
                        setattr(self, each, covariance)
                self._covariances = None
            return object.__getattribute__(self, name)

    @property
    def gravity_base(self) -> Array:
        """The direction of gravity in the base's axes: a unit vector, which is (0, 0, -1) for a level base."""
        return -from_quaternion(*self.orientation_xyzw.tolist())[2, :]

    @property
    def legs_move(self) -> bool:
        return bool(max(self.leg_joint_speeds.tolist()) > MOVING_LEG)

    def copy(self, covariances: Covariances | None = None) -> "Estimate":
        """With a pose, a twist and soles of its own. The covariances are copied, or built, once they are read."""
        parts = self.position, self.orientation_xyzw, self.linear_velocity_base, self.angular_velocity_base
        motion = np.concatenate((*parts, self.foot_positions.ravel()))
        return self.with_motion(self.stamp_ns, motion, covariances or self._copied_covariances)

    def with_motion(self, stamp_ns: int, motion: Array, covariances: Covariances) -> "Estimate":
        """A new estimate whose arrays are views of `motion`. This is much quicker than `dataclasses.replace`."""
        estimate = Estimate(
            stamp_ns,
            motion[POSITION],
            motion[ORIENTATION],
            motion[LINEAR],
            motion[ANGULAR],
            DEFERRED,
            DEFERRED,
            self.foot_weights,
            motion[FEET].reshape(2, 3),
            *_fields_after_the_feet(self),
        )
        estimate.defer_covariances(covariances)
        return estimate

    def _copied_covariances(self) -> tuple[Array, Array]:
        return self.pose_covariance.copy(), self.twist_covariance.copy()


_COVARIANCES = "pose_covariance", "twist_covariance"
_NAMES = [each.name for each in fields(Estimate)]
_fields_after_the_feet = attrgetter(*_NAMES[_NAMES.index("foot_positions") + 1 :])
