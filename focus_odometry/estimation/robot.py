"""A biped's kinematics, from its URDF and four frame names."""

from dataclasses import dataclass

import numpy as np
import pinocchio as pin

from focus_odometry.arrays import Array
from focus_odometry.errors import FocusError
from focus_odometry.estimation.urdf_tree import UrdfTree

# Closer than this at the zero pose, two soles do not say which way is left.
MIN_STANCE_WIDTH = 0.01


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

    def __init__(self, urdf: str, base_frame: str, imu_frame: str, left_foot_frame: str, right_foot_frame: str) -> None:
        """`urdf` is the XML text."""
        tree = UrdfTree(urdf)
        feet = (left_foot_frame, right_foot_frame)
        for parameter, link in (
            ("base_frame", base_frame),
            ("imu_frame", imu_frame),
            ("left_foot_frame", left_foot_frame),
            ("right_foot_frame", right_foot_frame),
        ):
            tree.require_link(link, parameter)
        legs = [tree.moving_joints_between(imu_frame, foot) for foot in feet]
        if not (legs[0] - legs[1] and legs[1] - legs[0]):
            raise FocusError(
                f"'{left_foot_frame}' and '{right_foot_frame}' are not on two legs of their own. "
                "Set left_foot_frame and right_foot_frame to the soles."
            )
        trunk = tree.moving_joints_between(imu_frame, base_frame)
        self._model = tree.pinocchio_model(legs[0] | legs[1] | trunk)
        self._data = self._model.createData()

        self.joint_names: tuple[str, ...] = tuple(self._model.names)[1:]
        self.lower_limits: Array = np.array(self._model.lowerPositionLimit)
        self.upper_limits: Array = np.array(self._model.upperPositionLimit)
        self.leg_joints: Array = np.array(
            [[name in own - other for name in self.joint_names] for own, other in (legs, legs[::-1])]
        )
        """Which of `joint_names` move only the left sole (row 0) or only the right (row 1)."""
        self.imu_is_on_base = not trunk
        self.mass = tree.mass()

        self._imu, self._base, *foot_ids = (
            self._model.getFrameId(link, pin.FrameType.BODY) for link in (imu_frame, base_frame, *feet)
        )
        upright = self._upright_axes(foot_ids)
        self.upright_axes: Array = self._data.oMf[self._imu].rotation.T @ upright
        """Columns: the robot's forward, left and up at the zero pose, in the IMU's axes."""
        self._soles = [self._add_sole(tree, *foot, upright) for foot in zip(feet, foot_ids, strict=True)]
        self._data = self._model.createData()
        self._tracked = (*self._soles, self._base)

    def poses(self, joint_positions: Array) -> Poses:
        model, data = self._model, self._data
        pin.forwardKinematics(model, data, joint_positions)
        imu = pin.updateFramePlacement(model, data, self._imu)
        seen = np.array(
            [imu.actInv(pin.updateFramePlacement(model, data, frame)).homogeneous for frame in self._tracked]
        )
        return Poses(seen[:2, :3, 3], seen[:2, :3, :3], seen[2, :3, 3], seen[2, :3, :3])

    def foot_jacobians(self, joint_positions: Array) -> Array:
        """2 x 6 x joints: from joint velocities to each sole's twist relative to the IMU frame.

        Linear before angular, in the IMU's axes.
        """
        return self._jacobians(joint_positions, self._soles)

    def base_jacobian(self, joint_positions: Array) -> Array:
        """The same for the base frame. It is zero unless a joint lies between base and IMU."""
        return np.asarray(self._jacobians(joint_positions, [self._base])[0])

    def _jacobians(self, joint_positions: Array, frames: list[int]) -> Array:
        model, data = self._model, self._data
        pin.computeJointJacobians(model, data, joint_positions)
        imu = pin.updateFramePlacement(model, data, self._imu)
        of_imu = pin.getFrameJacobian(model, data, self._imu, pin.WORLD)
        jacobians = []
        for frame in frames:
            origin = pin.updateFramePlacement(model, data, frame).translation
            to_imu_axes = pin.SE3(imu.rotation, origin).toActionMatrixInverse()
            jacobians.append(to_imu_axes @ (pin.getFrameJacobian(model, data, frame, pin.WORLD) - of_imu))
        return np.array(jacobians)

    def _upright_axes(self, foot_ids: list[int]) -> Array:
        """Forward, left and up in the model's root, told from where the feet are at the zero pose."""
        pin.framesForwardKinematics(self._model, self._data, np.zeros(self._model.nq))
        left_foot, right_foot = (self._data.oMf[foot].translation for foot in foot_ids)
        base = self._data.oMf[self._base].rotation
        if np.linalg.norm(left_foot - right_foot) < MIN_STANCE_WIDTH:
            raise FocusError("The soles coincide in the URDF. Check left_foot_frame and right_foot_frame.")
        left = _nearest_axis(base, left_foot - right_foot)
        hip = self._data.oMi[int(np.argmax(self.leg_joints[0])) + 1].translation
        leg = hip - left_foot
        # The base's z axis is up (REP-103), unless the legs plainly say otherwise.
        says_up = base[:, 2] @ leg > 0.3 * np.linalg.norm(leg)
        up = base[:, 2] if says_up else _nearest_axis(base, leg - left * (left @ leg))
        return np.column_stack([np.cross(left, up), left, up])

    def _add_sole(self, tree: UrdfTree, link: str, frame_id: int, upright: Array) -> int:
        """Add a frame with forward-left-up axes on the underside of a foot."""
        rotation = self._data.oMf[frame_id].rotation
        up = rotation.T @ _nearest_axis(rotation, upright[:, 2])
        forward = rotation.T @ upright[:, 0]
        forward -= up * (up @ forward)
        forward /= np.linalg.norm(forward)
        axes = np.column_stack([forward, np.cross(up, forward), up])
        frame = self._model.frames[frame_id]
        placement = frame.placement * pin.SE3(axes, tree.sole_offset(link, axes))
        # Pinocchio 3 renamed `parent`.
        joint = frame.parentJoint if hasattr(frame, "parentJoint") else frame.parent
        return int(self._model.addFrame(pin.Frame(f"{link}/sole", joint, frame_id, placement, pin.FrameType.OP_FRAME)))


def _nearest_axis(axes: Array, direction: Array) -> Array:
    """The column of `axes`, or its opposite, that points most nearly along `direction`."""
    along = direction @ axes
    best = int(np.argmax(np.abs(along)))
    return np.asarray(axes[:, best] * np.sign(along[best]))
