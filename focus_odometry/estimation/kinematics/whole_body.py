"""The pose and twist of any link, and the centre of mass, from an estimate of the base and the joints' history."""

import math
import threading
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple, Protocol

import numpy as np
import pinocchio as pin

from focus_odometry.arrays import Array
from focus_odometry.errors import FocusError
from focus_odometry.estimation.kinematics.chain import build_chain
from focus_odometry.estimation.kinematics.joint_history import JointHistory
from focus_odometry.estimation.kinematics.urdf import Link, Urdf
from focus_odometry.estimation.rotations import from_quaternion, skew, to_quaternion
from focus_odometry.parameters import Parameters

# The size of Pinocchio's workspace grows with the cube of the number of joints.
MOST_JOINTS = 150
MOST_NAMED_JOINTS = 6


class BaseState(Protocol):
    """The part of an `Estimate` that is needed here."""

    stamp_ns: int
    position: Array
    orientation_xyzw: Array
    linear_velocity_base: Array
    angular_velocity_base: Array


class LinkState(NamedTuple):
    """A link's origin and axes. "World" is the frame of the estimate's pose, which is usually `odom`."""

    stamp_ns: int
    position: Array
    orientation_xyzw: Array
    linear_velocity_link: Array
    angular_velocity_link: Array
    linear_velocity_world: Array
    angular_velocity_world: Array


class CentreOfMass(NamedTuple):
    """In the frame of the estimate's pose, by the URDF's masses."""

    stamp_ns: int
    position: Array
    velocity_world: Array


class WholeBody:
    """Any thread may call it. Each method raises FocusError, with their names, if joints that it needs are lacking."""

    def __init__(self, urdf: Urdf, parameters: Parameters, history: JointHistory) -> None:
        self.urdf, self._history, self._fixed = urdf, history, parameters.joints_at_zero
        self._base = urdf.link(parameters.base_frame, "base_frame")
        self._chains: dict[str | None, _Chain] = {}
        """By the link's name. None is for the whole robot."""
        self._workspace = threading.Lock()

    def link(self, name: str, estimate: BaseState) -> LinkState:
        """The URDF link's state at the estimate's stamp."""
        placement, twist = self.link_in_base(name, estimate.stamp_ns)
        twist += placement.actInv(pin.Motion(estimate.linear_velocity_base, estimate.angular_velocity_base))
        base = from_quaternion(*estimate.orientation_xyzw.tolist())
        rotation, own = base.dot(placement.rotation), twist.vector.reshape(2, 3).copy()
        position = estimate.position + base.dot(placement.translation)
        return LinkState(estimate.stamp_ns, position, np.array(to_quaternion(rotation)), *own, *own.dot(rotation.T))

    def link_in_base(self, name: str, stamp_ns: int) -> tuple[pin.SE3, pin.Motion]:
        """The link's placement in the base frame, and its twist relative to the base, in the link's axes."""
        with self._workspace:
            chain = self._chain(name)
            pin.forwardKinematics(chain.model, chain.data, *self._coordinates(chain, stamp_ns, f"The link '{name}'"))
            twist = pin.getFrameVelocity(chain.model, chain.data, 1, pin.LOCAL)
            return pin.updateFramePlacement(chain.model, chain.data, 1), twist

    def centre_of_mass(self, estimate: BaseState) -> CentreOfMass:
        """The centre of mass at the estimate's stamp."""
        with self._workspace:
            chain = self._chain(None)
            pin.centerOfMass(
                chain.model, chain.data, *self._coordinates(chain, estimate.stamp_ns, "The centre of mass")
            )
            # Pinocchio leaves out the root's own body, which here is the base's.
            share = chain.data.mass[0] / self.urdf.mass()
            own = self._base.placement.actInv(self.urdf.inertia(self._base.body)).lever
            in_base = share * np.nan_to_num(chain.data.com[0]) + (1.0 - share) * own
            relative = share * np.nan_to_num(chain.data.vcom[0])
        velocity = estimate.linear_velocity_base + skew(estimate.angular_velocity_base).dot(in_base) + relative
        base = from_quaternion(*estimate.orientation_xyzw.tolist())
        return CentreOfMass(estimate.stamp_ns, estimate.position + base.dot(in_base), base.dot(velocity))

    def _chain(self, name: str | None) -> "_Chain":
        if name not in self._chains:
            ends = self._links_with_mass() if name is None else [self.urdf.link(name, "The name")]
            self._chains[name] = _Chain(self.urdf, self._base, ends)
        return self._chains[name]

    def _links_with_mass(self) -> list[Link]:
        urdf = self.urdf
        if len(urdf.parents) > MOST_JOINTS:
            raise FocusError(f"The centre of mass is limited to a URDF with {MOST_JOINTS} joints.")
        if not urdf.mass() > 0.0:
            raise FocusError("The centre of mass needs the links' masses. Add <inertial> elements to the URDF.")
        return [urdf.links_of(body)[0] for body in range(len(urdf.parents)) if urdf.inertia(body).mass > 0.0]

    def _coordinates(self, chain: "_Chain", stamp_ns: int, subject: str) -> tuple[Array, Array]:
        found = self._history.at(chain.joint_names, stamp_ns)
        absent = (name for name in dict.fromkeys(chain.joint_names) if name not in found)
        if lacking := [name for name in absent if not any(fnmatchcase(name, each) for each in self._fixed)]:
            raise FocusError(
                f"{subject} needs the joint(s) {_listed(lacking)}, of which there is no recent reading. "
                "Publish them on joint_states_topic, or list them in joints_at_zero if they stay there."
            )
        positions, velocities = np.array([found.get(name, (0.0, 0.0)) for name in chain.joint_names]).reshape(-1, 2).T
        positions -= math.tau * ((chain.wrap_above < positions) & (positions <= math.tau))
        return chain.factors * positions + chain.offsets, chain.factors * velocities


class _Chain:
    """The joints from the base to some links, as a Pinocchio model whose root is the base frame."""

    def __init__(self, urdf: Urdf, base: Link, ends: Sequence[Link]) -> None:
        self.model, joints = build_chain(urdf, base.body, base.placement, [(end.body, end.placement) for end in ends])
        self.data = self.model.createData()
        leaders = [urdf.leader(joint) for joint in joints]
        self.joint_names = [urdf.joint_names[leader] for leader, _, _ in leaders]
        """For each of the model's joints, the one that is published. They differ for a <mimic>."""
        self.factors, self.offsets = np.array([leader[1:] for leader in leaders]).reshape(-1, 2).T
        # A driver may give angles from 0 to 2 pi. A whole turn matters once a <mimic> has scaled it.
        self.wrap_above = np.array([sum(urdf.joint(leader).limits) / 2 + math.pi for leader, _, _ in leaders])


def _listed(names: list[str]) -> str:
    more = len(names) - MOST_NAMED_JOINTS
    return ", ".join(names[:MOST_NAMED_JOINTS]) + (f" and {more} more" if more > 0 else "")
