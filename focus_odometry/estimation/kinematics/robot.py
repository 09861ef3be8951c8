"""A biped's kinematics, from its URDF and four frame names."""

from dataclasses import dataclass

import numpy as np
import pinocchio as pin

from focus_odometry.arrays import Array
from focus_odometry.errors import FocusError
from focus_odometry.estimation.kinematics.urdf_tree import UrdfTree

# Closer than this at the zero pose, two soles do not say which way is left.
MIN_STANCE_WIDTH = 0.01
# In metres. A longer leg was exported in centimetres or millimetres.
MAX_LEG_LENGTH = 5.0
# From the hip, a toe's joint is less than this many times as far as the foot; an ankle is about twice the knee.
MAX_REACH_BEYOND_FOOT = 1.5
# Of a leg's length. An ankle is further than this above its sole.
MAX_LEG_DIFFERENCE = 0.05
# Of a cosine: axes that are this much less square to the legs are askew by 8 degrees or more.
ASKEW = 0.01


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
        pin.framesForwardKinematics(self._model, self._data, np.zeros(self._model.nq))
        hips = [self._hip(*leg) for leg in zip(self.leg_joints, feet, strict=True)]
        for parameter, foot, hip in zip(("left_foot_frame", "right_foot_frame"), feet, hips, strict=True):
            self._require_foot(parameter, foot, hip, tree.links_beyond(imu_frame, foot))
        upright = self._upright_axes(self._origin(left_foot_frame), self._origin(right_foot_frame), hips[0])
        self.upright_axes: Array = self._data.oMf[self._imu].rotation.T @ upright
        """Columns: the robot's forward, left and up at the zero pose, in the IMU's axes."""
        self._soles = [self._add_sole(tree, *foot, upright) for foot in zip(feet, foot_ids, strict=True)]
        self._data = self._model.createData()
        self._tracked = (*self._soles, self._base)
        self._require_equal_legs(feet, hips)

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

    def _origin(self, link: str) -> Array:
        return np.array(self._data.oMf[self._model.getFrameId(link, pin.FrameType.BODY)].translation)

    def _hip(self, leg_joints: Array, foot: str) -> Array:
        joints = np.array([self._data.oMi[int(index) + 1].translation for index in np.flatnonzero(leg_joints)])
        return np.asarray(joints[np.linalg.norm(joints - self._origin(foot), axis=1).argmax()])

    def _require_foot(self, parameter: str, foot: str, hip: Array, links_beyond: list[str]) -> None:
        """Taken for a foot, a knee gives a smooth and wrong path that no later check notices."""
        length = np.linalg.norm(self._origin(foot) - hip)
        if length > MAX_LEG_LENGTH:
            raise FocusError(f"The URDF's legs are {length:.0f} m long. Set urdf to a file in metres.")
        for link in links_beyond:
            if np.linalg.norm(self._origin(link) - hip) > MAX_REACH_BEYOND_FOOT * length:
                raise FocusError(f"{parameter} '{foot}' is not a foot: the leg goes on to '{link}'. Name its sole.")

    def _require_equal_legs(self, feet: tuple[str, str], hips: list[Array]) -> None:
        pin.framesForwardKinematics(self._model, self._data, np.zeros(self._model.nq))
        soles = np.array([self._data.oMf[sole].translation for sole in self._soles])
        left, right = np.linalg.norm(soles - hips, axis=1)
        if abs(left - right) > MAX_LEG_DIFFERENCE * max(left, right):
            raise FocusError(
                f"The leg is {left:.2f} m long to '{feet[0]}' and {right:.2f} m to '{feet[1]}'. "
                "Set left_foot_frame and right_foot_frame to the same place on each foot."
            )

    def _upright_axes(self, left_foot: Array, right_foot: Array, left_hip: Array) -> Array:
        """Forward, left and up in the model's root, told from where the feet are at the zero pose."""
        stance, leg = left_foot - right_foot, left_hip - left_foot
        if np.linalg.norm(stance) < MIN_STANCE_WIDTH:
            raise FocusError("The soles coincide in the URDF. Check left_foot_frame and right_foot_frame.")
        axes = self._data.oMf[self._base].rotation
        # A base frame may be askew, as a sensor's is. The URDF's root is then the better guide.
        if _squareness(np.eye(3), stance, leg) > _squareness(axes, stance, leg) + ASKEW:
            axes = np.eye(3)
        left = _nearest_axis(axes, stance)
        # The z axis is up (REP-103), unless the legs plainly say otherwise.
        says_up = axes[:, 2] @ leg > 0.3 * np.linalg.norm(leg) and abs(axes[:, 2] @ left) < 0.5
        up = axes[:, 2] if says_up else _nearest_axis(axes, leg - left * (left @ leg))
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


def _squareness(axes: Array, *directions: Array) -> float:
    """The sum of the cosines between each direction and the nearest of `axes`."""
    return sum(float(np.abs(each @ axes).max() / np.linalg.norm(each)) for each in directions if each.any())


def _nearest_axis(axes: Array, direction: Array) -> Array:
    """The column of `axes`, or its opposite, that points most nearly along `direction`."""
    along = direction @ axes
    best = int(np.argmax(np.abs(along)))
    return np.asarray(axes[:, best] * np.sign(along[best]))
