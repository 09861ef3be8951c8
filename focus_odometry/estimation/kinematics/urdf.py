"""A URDF as urdfdom and Pinocchio read it, which is how the rest of the robot's software does."""

import math
import os
import re
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
import pinocchio as pin

from focus_odometry.arrays import Array
from focus_odometry.errors import FocusError, suggest
from focus_odometry.estimation.kinematics.markup import attribute, numbers, robot_element

STDERR = 2
# A leg and a waist have about nine.
LONGEST_CHAIN = 20


@dataclass(frozen=True)
class Link:
    name: str
    body: int
    """Links that fixed joints connect are one rigid body. It has the number of the joint above it; the root's is 0."""
    placement: pin.SE3
    """In the root, at the zero pose."""
    element: Element


@dataclass(frozen=True)
class Joint:
    """One with a single axis."""

    name: str
    placement: pin.SE3
    """In the root, at the zero pose."""
    axis: Array
    """In its own frame."""
    slides: bool
    limits: tuple[float, float]
    """A turn either way if it has none."""


class Urdf:
    def __init__(self, text: str, folder: Path | None = None) -> None:
        """`folder` is where the file lies, if it is one. Meshes are looked for from there."""
        self.folder = folder
        robot, text = robot_element(text)
        _require_one_parent_each(robot)
        self._model, complaints = call_quietly(lambda: pin.buildModelFromXML(text))
        is_xacro = any(element.tag.startswith("xacro:") for element in robot.iter())
        if is_xacro and (self._model is None or self._model.njoints == 1):
            raise FocusError("The URDF is a xacro file. Give it as a file that ends in .xacro, or expand it first.")
        if robot.find("link") is None:
            raise FocusError("The URDF has no links. Check the parameter urdf.")
        if self._model is None:
            raise FocusError(
                f"The URDF is not valid XML or URDF. urdfdom says: {'; '.join(complaints[:2]).rstrip('.')}."
            )
        self.name: str = self._model.name
        lost = [complaint for complaint in complaints if "inertial element" in complaint]
        self.warnings = [f"The URDF's masses are incomplete. urdfdom says: {lost[0]}."] if lost else []

        # No `pin.Data` is made for the whole robot: its size grows with the cube of the number of joints.
        self.parents: list[int] = list(self._model.parents)
        self._bodies = [pin.SE3.Identity()]
        for body in range(1, len(self.parents)):
            self._bodies.append(self._bodies[self.parents[body]] * self._model.jointPlacements[body])
        elements = {link.get("name", ""): link for link in robot.findall("link")}
        self.links: dict[str, Link] = {}
        for frame in self._model.frames:
            if frame.type == pin.FrameType.BODY and frame.name in elements:
                # Pinocchio 3 renamed `parent`.
                body = frame.parentJoint if hasattr(frame, "parentJoint") else frame.parent
                where = self._bodies[body] * frame.placement
                self.links[frame.name] = Link(frame.name, body, where, elements[frame.name])
        self.joint_names: list[str] = list(self._model.names)
        self._joints = {joint.get("name", ""): joint for joint in robot.findall("joint")}
        self._child_links = {attribute(joint, "child", "link"): name for name, joint in self._joints.items()}

    def link(self, name: str, parameter: str) -> Link:
        if name not in self.links:
            raise FocusError(f"{parameter} '{name}' is not a link of the URDF. {suggest(name, self.links)}")
        return self.links[name]

    def links_of(self, body: int) -> list[Link]:
        """The one that the body's joint moves comes first."""
        return [link for link in self.links.values() if link.body == body]

    def root_above(self, link: Link) -> Link:
        """The root, or the link under a floating joint: the top of the tree that robot_state_publisher puts on TF."""
        return self.links_of(next((body for body in self.ancestors(link.body) if not self.has_one_axis(body)), 0))[0]

    def is_on_a_fixed_joint(self, link: Link) -> bool:
        return link.name in self._child_links and self._joints[self._child_links[link.name]].get("type") == "fixed"

    def mass(self) -> float:
        return float(sum(inertia.mass for inertia in self._model.inertias))

    def inertia(self, body: int) -> pin.Inertia:
        """In the root, at the zero pose."""
        return self._bodies[body].act(self._model.inertias[body])

    def ancestors(self, body: int) -> list[int]:
        """The joints from a body to the root."""
        joints = []
        while body:
            joints.append(body)
            body = self.parents[body]
        return joints

    def descendants(self, body: int) -> set[int]:
        """With itself. A body's number is greater than its parent's."""
        found = {body}
        for other in range(body + 1, len(self.parents)):
            if self.parents[other] in found:
                found.add(other)
        return found

    def path(self, start: int, end: int) -> list[int]:
        """The joints from one body to another, in order."""
        up, down = self.ancestors(start), self.ancestors(end)
        shared = set(up).intersection(down)
        return [joint for joint in (*up, *reversed(down)) if joint not in shared]

    def chain(self, start: int, end: int) -> list[int]:
        """The same as `path`, but limited in length, for joints that are computed in every frame."""
        if len(joints := self.path(start, end)) > LONGEST_CHAIN:
            raise FocusError(f"More than {LONGEST_CHAIN} joints, which is the limit, lie between the IMU and a frame.")
        return joints

    def has_one_axis(self, index: int) -> bool:
        return bool(self._model.joints[index].nv == 1)

    def joint(self, index: int) -> Joint:
        model, name = self._model.joints[index], self.joint_names[index]
        if not self.has_one_axis(index):
            raise FocusError(
                f"Joint '{name}' is {self._joints[name].get('type')}, so no encoder gives it. "
                "Name frames on the robot itself."
            )
        # Pinocchio 2 shows a joint's axis only through its Jacobian.
        alone = pin.Model()
        alone.addJoint(0, model, pin.SE3.Identity(), name)
        twist = np.ravel(pin.computeJointJacobians(alone, alone.createData(), pin.neutral(alone)))
        if not np.linalg.norm(twist) > 0.0:
            raise FocusError(f"The URDF's joint '{name}' has an axis of zero length. Give it a direction.")
        slides = bool(twist[:3].any())
        lower, upper = self._model.lowerPositionLimit[model.idx_q], self._model.upperPositionLimit[model.idx_q]
        limits = (float(lower), float(upper)) if model.nq == 1 and lower < upper else (-math.tau, math.tau)
        axis = twist[:3] if slides else twist[3:]
        return Joint(name, self._bodies[index], axis, slides, limits)

    def distance_to_range(self, index: int) -> float:
        """From zero to the range that the file gives a joint, even a continuous one, in radians."""
        limit = self._joints[self.joint_names[index]].find("limit")
        return max(0.0, float(numbers(limit, "lower", "0")[0]), -float(numbers(limit, "upper", "0")[0]))

    def leader(self, index: int) -> tuple[int, float, float]:
        """The joint whose position gives this one's, the factor and the offset. Itself, unless it is a <mimic>."""
        name, factor, offset = self.joint_names[index], 1.0, 0.0
        for _ in self.joint_names:
            mimic = self._joints[name].find("mimic")
            if mimic is None or mimic.get("joint") not in self.joint_names[1:]:
                return self.joint_names.index(name), factor, offset
            offset += factor * float(numbers(mimic, "offset", "0")[0])
            factor *= float(numbers(mimic, "multiplier", "1")[0])
            name = mimic.get("joint", "")
        raise FocusError(f"The URDF's joint '{name}' mimics itself in the end. Take out one <mimic>.")


def call_quietly(load: Callable[[], Any]) -> tuple[Any, list[str]]:
    """The result, or None if it fails, and the errors that urdfdom's C++ would have written to the terminal."""
    sys.stderr.flush()
    terminal = os.dup(STDERR)
    with tempfile.TemporaryFile() as log:
        os.dup2(log.fileno(), STDERR)
        try:
            result, failures = load(), []
        except (ValueError, RuntimeError) as error:
            result, failures = None, [str(error)]
        finally:
            os.dup2(terminal, STDERR)
            os.close(terminal)
        log.seek(0)
        errors = re.findall(r"^Error:\s+(.{1,200})", log.read().decode(errors="replace"), re.MULTILINE)
    return result, errors or failures


def _require_one_parent_each(robot: Element) -> None:
    """urdfdom lets this pass. Pinocchio then has the link twice or, in a loop, crashes."""
    children = set()
    for joint in robot.findall("joint"):
        child = attribute(joint, "child", "link")
        if child and child in children:
            raise FocusError(f"The URDF's joint '{joint.get('name')}' gives '{child}' a second parent. Remove one.")
        children.add(child)
