"""A biped's kinematics, from its URDF and four frame names."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pinocchio as pin

from focus_odometry.arrays import Array
from focus_odometry.errors import FocusError
from focus_odometry.estimation.kinematics.chain import build_chain
from focus_odometry.estimation.kinematics.legs import Leg, find_legs
from focus_odometry.estimation.kinematics.markup import placement
from focus_odometry.estimation.kinematics.soles import Sole, find_sole
from focus_odometry.estimation.kinematics.upright import find_upright
from focus_odometry.estimation.kinematics.urdf import Urdf
from focus_odometry.parameters import Parameters

# Of a leg's length. An ankle is further than this above its sole.
MAX_LEG_DIFFERENCE = 0.05
# The chain's frames.
_LEFT, _RIGHT, _BASE = 1, 2, 3
# At the frame's origin, in the axes of the chain's root.
_IMU_AXES = pin.LOCAL_WORLD_ALIGNED


@dataclass(slots=True)
class Poses:
    """Where the soles and the base are, seen from the IMU frame.

    Sole axes are x forward, y left and z up, whatever the URDF calls them.
    """

    foot_positions: Array
    foot_rotations: Array
    base_position: Array
    base_rotation: Array


class Robot:
    """The joints that connect the base, the IMU and the soles. All others are ignored."""

    def __init__(
        self,
        urdf: str,
        base_frame: str,
        imu_frame: str,
        left_foot_frame: str,
        right_foot_frame: str,
        *,
        imu_origin: str = "",
        sole_origins: tuple[str, str] = ("", ""),
        folder: Path | None = None,
    ) -> None:
        """`urdf` is the XML text, and `folder` where its file lies. The origins are as the parameters give them."""
        self.description = description = Urdf(urdf, folder)
        base, imu_link = description.link(base_frame, "base_frame"), description.link(imu_frame, "imu_frame")
        imu = imu_link.placement * placement(np.array((imu_origin or "0 0 0").split(), dtype=float))
        legs = find_legs(description, imu_link, left_foot_frame, right_foot_frame)
        left, right = (leg.foot.placement.translation for leg in legs)
        upright = find_upright(base.placement.rotation, left, right, legs[0].hip)
        for leg in legs:
            leg.require_foot(upright)
        self.soles: list[Sole] = [
            find_sole(leg, upright, np.array(origin.split(), dtype=float) if origin else None)
            for leg, origin in zip(legs, sole_origins, strict=True)
        ]
        _require_equal_legs(legs, self.soles)
        self.warnings: list[str] = [*description.warnings, *(sole.warning for sole in self.soles if sole.warning)]
        self.has_point_feet = any(sole.is_point for sole in self.soles)
        """Then `foot_rotations` turn with the shanks, and say nothing of the ground."""
        self.upright_axes: Array = imu.rotation.T @ upright
        """Columns: the robot's forward, left and up at the zero pose, in the IMU's axes."""
        self.imu_is_on_base = imu_link.body == base.body
        self.mass = description.mass()

        ends = [
            (leg.foot.body, leg.foot.placement * sole.placement) for leg, sole in zip(legs, self.soles, strict=True)
        ]
        self._model, chain = build_chain(description, imu_link.body, imu, [*ends, (base.body, base.placement)])
        self._data = self._model.createData()
        self._fixed_base: Array | None = imu.actInv(base.placement).homogeneous if self.imu_is_on_base else None

        leaders, factors, offsets = zip(*map(description.leader, chain), strict=True)
        read = sorted(set(leaders))
        joints = [description.joint(index) for index in read]
        self.joint_names: tuple[str, ...] = tuple(joint.name for joint in joints)
        """The joints that must be published. A <mimic> joint follows its leader, and is not among them."""
        self.lower_limits: Array = np.array([joint.limits[0] for joint in joints])
        self.upper_limits: Array = np.array([joint.limits[1] for joint in joints])
        # The chain's coordinates are `_to_chain @ joint_positions + _offsets`.
        self._to_chain: Array = np.equal.outer(leaders, read) * np.array(factors)[:, None]
        self._offsets: Array = np.array(offsets)
        self._is_direct = chain == read == list(leaders)
        in_leg = np.array([np.isin(chain, leg.joints) for leg in legs])
        self.leg_joints: Array = np.array([~self._to_chain[~row].any(axis=0) for row in in_leg])
        """Which of `joint_names` move only the left sole (row 0) or only the right (row 1)."""
        self.leg_length = float(np.linalg.norm(self.poses(np.zeros(len(read))).foot_positions[0]))
        """From the IMU to a sole at the zero pose."""

    @classmethod
    def from_parameters(cls, parameters: Parameters, urdf: str | None = None) -> "Robot":
        """`urdf` is XML text to use in place of the file that the parameters name."""
        return cls(
            parameters.read_urdf() if urdf is None else urdf,
            parameters.base_frame,
            parameters.imu_frame,
            parameters.left_foot_frame,
            parameters.right_foot_frame,
            imu_origin=parameters.imu_origin,
            sole_origins=(parameters.left_sole_origin, parameters.right_sole_origin),
            folder=parameters.urdf_folder(),
        )

    def poses(self, joint_positions: Array) -> Poses:
        pin.forwardKinematics(self._model, self._data, self._coordinates(joint_positions))
        return self._poses()

    def sole_poses(self, joint_positions: Array) -> tuple[Array, Array]:
        """The `foot_positions` and `foot_rotations` of `poses`, for many rows of angles."""
        model, data, place = self._model, self._data, pin.updateFramePlacement
        soles: list[Array] = []
        for row in joint_positions:
            pin.forwardKinematics(model, data, self._coordinates(row))
            soles += place(model, data, _LEFT).homogeneous, place(model, data, _RIGHT).homogeneous
        seen = np.reshape(soles, (-1, 2, 4, 4))
        return seen[..., :3, 3], seen[..., :3, :3]

    def foot_jacobians(self, joint_positions: Array) -> Array:
        """2 x 6 x joints: from joint velocities to each sole's twist relative to the IMU frame.

        Linear before angular, in the IMU's axes.
        """
        pin.computeJointJacobians(self._model, self._data, self._coordinates(joint_positions))
        return self._foot_jacobians()

    def poses_and_jacobians(self, joint_positions: Array) -> tuple[Poses, Array]:
        """`poses` and `foot_jacobians` from one pass."""
        pin.computeJointJacobians(self._model, self._data, self._coordinates(joint_positions))
        return self._poses(), self._foot_jacobians()

    def poses_and_twists(self, joint_positions: Array, joint_velocities: Array) -> tuple[Poses, Array]:
        """`poses`, and `foot_jacobians` times the velocities as 4 x 3, from one pass."""
        model, data, twist = self._model, self._data, pin.getFrameVelocity
        velocities = joint_velocities if self._is_direct else self._to_chain.dot(joint_velocities)
        pin.forwardKinematics(model, data, self._coordinates(joint_positions), velocities)
        twists = twist(model, data, _LEFT, _IMU_AXES).vector, twist(model, data, _RIGHT, _IMU_AXES).vector
        return self._poses(), np.array(twists).reshape(4, 3)

    def base_jacobian(self, joint_positions: Array) -> Array:
        """6 x joints: from joint velocities to the base's twist. It is zero if the IMU is on the base."""
        coordinates = self._coordinates(joint_positions)
        pin.computeJointJacobians(self._model, self._data, coordinates)
        return np.asarray(pin.getFrameJacobian(self._model, self._data, _BASE, _IMU_AXES) @ self._to_chain)

    def _coordinates(self, joint_positions: Array) -> Array:
        return joint_positions if self._is_direct else self._to_chain.dot(joint_positions) + self._offsets

    def _poses(self) -> Poses:
        model, data, place, base = self._model, self._data, pin.updateFramePlacement, self._fixed_base
        if base is None:
            base = place(model, data, _BASE).homogeneous
        seen = np.array((place(model, data, _LEFT).homogeneous, place(model, data, _RIGHT).homogeneous, base))
        return Poses(seen[:2, :3, 3], seen[:2, :3, :3], seen[2, :3, 3], seen[2, :3, :3])

    def _foot_jacobians(self) -> Array:
        model, data, jacobian = self._model, self._data, pin.getFrameJacobian
        jacobians = np.array((jacobian(model, data, _LEFT, _IMU_AXES), jacobian(model, data, _RIGHT, _IMU_AXES)))
        return jacobians if self._is_direct else jacobians @ self._to_chain


def _require_equal_legs(legs: list[Leg], soles: list[Sole]) -> None:
    left, right = (
        np.linalg.norm((leg.foot.placement * sole.placement).translation - leg.hip)
        for leg, sole in zip(legs, soles, strict=True)
    )
    if abs(left - right) > MAX_LEG_DIFFERENCE * max(left, right):
        raise FocusError(
            f"The leg is {left:.2f} m long to '{soles[0].link}' and {right:.2f} m to '{soles[1].link}'. "
            "Set left_foot_frame and right_foot_frame to the same place on each foot."
        )
