"""Reading a URDF's links and joints, with messages that name what is wrong."""

import itertools
import math
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np
import pinocchio as pin

from focus_odometry.arrays import Array
from focus_odometry.errors import FocusError, suggest

ONE_AXIS_JOINTS = ("revolute", "continuous", "prismatic")
# Collision shapes that end within this of the lowest one belong to the sole.
SOLE_THICKNESS = 0.01


class UrdfTree:
    def __init__(self, urdf: str) -> None:
        try:
            root = ElementTree.fromstring(urdf.lstrip("\ufeff \t\r\n"))
        except ElementTree.ParseError as error:
            raise FocusError(f"The URDF is not valid XML ({error}). Check the parameter urdf.") from None
        if any("xacro" in element.tag for element in root.iter()):
            raise FocusError("The URDF is a xacro file. Expand it with xacro and set urdf to the result.")
        if root.tag != "robot":
            raise FocusError(f"The URDF starts with <{root.tag}>, not <robot>. Convert an MJCF or SDF file to URDF.")
        self._links = {link.get("name", ""): link for link in root.findall("link")}
        if not self._links:
            raise FocusError("The URDF has no links. Check the parameter urdf.")
        self._joint_above: dict[str, Element] = {}
        for joint in root.findall("joint"):
            child = self._end(joint, "child")
            if self._joint_above.setdefault(child, joint) is not joint:
                raise FocusError(f"The URDF's joint '{joint.get('name')}' gives '{child}' a second parent. Remove one.")

    def require_link(self, link: str, parameter: str) -> None:
        if link not in self._links:
            raise FocusError(f"{parameter} '{link}' is not a link of the URDF. {suggest(link, self._links)}")

    def mass(self) -> float:
        masses = (link.find("inertial/mass") for link in self._links.values())
        return sum(float(_numbers(mass, "value", "0")[0]) for mass in masses)

    def moving_joints_between(self, first_link: str, second_link: str) -> set[str]:
        names = set()
        for joint in self._joints_between(first_link, second_link):
            if joint.get("type") in ONE_AXIS_JOINTS:
                names.add(joint.get("name", ""))
            elif joint.get("type") != "fixed":
                raise FocusError(
                    f"Joint '{joint.get('name')}' between '{first_link}' and '{second_link}' is "
                    f"{joint.get('type')}, so no encoder gives it. Name frames on the robot itself."
                )
        return names

    def links_beyond(self, start: str, end: str) -> list[str]:
        """The links of the moving joints that come after all those from `start` to `end`; the most remote first."""
        moving = {link: joint for link, joint in self._joint_above.items() if joint.get("type") in ONE_AXIS_JOINTS}
        chains = {link: self._joints_between(start, link).intersection(moving.values()) for link in (end, *moving)}
        return sorted((link for link in moving if chains[link] > chains[end]), key=lambda link: -len(chains[link]))

    def pinocchio_model(self, moving_joints: set[str]) -> pin.Model:
        """The bare kinematic tree, with one coordinate for each of `moving_joints` and no others."""
        robot = Element("robot", name="robot")
        for name in self._links:
            SubElement(robot, "link", name=name)
        for child, source in self._joint_above.items():
            name = source.get("name", "")
            kind = "prismatic" if source.get("type") == "prismatic" else "revolute"
            joint = SubElement(robot, "joint", name=name, type=kind if name in moving_joints else "fixed")
            SubElement(joint, "parent", link=self._end(source, "parent"))
            SubElement(joint, "child", link=child)
            origin = source.find("origin")
            SubElement(joint, "origin", {key: _text(_numbers(origin, key, "0 0 0")) for key in ("xyz", "rpy")})
            if name in moving_joints:
                axis = _numbers(source.find("axis"), "xyz", "1 0 0")
                if not axis.any():
                    raise FocusError(f"The URDF's joint '{name}' has an axis of zero length. Give it a direction.")
                SubElement(joint, "axis", xyz=_text(axis / np.linalg.norm(axis)))
            limit = None if source.get("type") == "continuous" else source.find("limit")
            lower, upper = _numbers(limit, "lower", str(-math.tau)), _numbers(limit, "upper", str(math.tau))
            SubElement(joint, "limit", lower=_text(lower), upper=_text(upper), effort="1", velocity="1")
        roots = self._links.keys() - self._joint_above.keys()
        names = [joint.get("name") for joint in self._joint_above.values()]
        if len(roots) != 1 or len(set(names)) != len(names):
            raise FocusError(f"The URDF is not one tree of uniquely named joints (roots: {sorted(roots)}).")
        return pin.buildModelFromXML(ElementTree.tostring(robot, encoding="unicode"))

    def sole_offset(self, link: str, sole_axes: Array) -> Array:
        """From a foot frame to the middle of the sole, in that frame.

        A frame on a fixed joint was put on the sole on purpose. Many makers' URDFs end at the
        ankle instead; there the link's collision boxes, spheres and cylinders show the sole.
        """
        shapes = [_shape_points(collision) for collision in self._links[link].findall("collision")]
        points = np.concatenate([np.empty((0, 3)), *shapes]) @ sole_axes
        if link not in self._joint_above or self._joint_above[link].get("type") == "fixed" or not len(points):
            return np.zeros(3)
        depth = points[:, 2].min()
        sole = points[points[:, 2] < depth + SOLE_THICKNESS]
        middle = (sole.min(axis=0) + sole.max(axis=0)) / 2
        return np.asarray(sole_axes @ [middle[0], middle[1], depth])

    def _end(self, joint: Element, which: str) -> str:
        end = joint.find(which)
        link = "" if end is None else end.get("link", "")
        if link not in self._links:
            raise FocusError(f"The {which} '{link}' of joint '{joint.get('name')}' is not a link of the URDF.")
        return link

    def _joints_between(self, first_link: str, second_link: str) -> set[Element]:
        return set(self._joints_to_root(first_link)) ^ set(self._joints_to_root(second_link))

    def _joints_to_root(self, link: str) -> list[Element]:
        joints: list[Element] = []
        while link in self._joint_above:
            if self._joint_above[link] in joints:
                raise FocusError(f"The URDF's joints form a loop at link '{link}'.")
            joints.append(self._joint_above[link])
            link = self._end(joints[-1], "parent")
        return joints


def _numbers(element: Element | None, attribute: str, default: str) -> Array:
    text = default if element is None else element.get(attribute, default)
    count = len(default.split())
    try:
        return np.asarray_chkfinite(text.split(), dtype=float).reshape(count)
    except ValueError:
        raise FocusError(f'The URDF has {attribute}="{text}" where it needs {count} number(s).') from None


def _text(numbers: Array) -> str:
    return " ".join(map(repr, numbers.tolist()))


def _shape_points(collision: Element) -> Array:
    """The extreme points of a collision primitive, in its link. None for a mesh."""
    box, sphere, cylinder = (collision.find(f"geometry/{shape}") for shape in ("box", "sphere", "cylinder"))
    origin = collision.find("origin")
    rotation = pin.rpy.rpyToMatrix(_numbers(origin, "rpy", "0 0 0"))
    compass = np.vstack([np.eye(3), -np.eye(3)])
    if box is not None:
        corners = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
        points = corners * _numbers(box, "size", "0 0 0") @ rotation.T
    elif sphere is not None:
        points = compass * _numbers(sphere, "radius", "0")
    elif cylinder is not None:
        axis = rotation[:, 2]
        rim = (compass - np.outer(compass @ axis, axis)) * _numbers(cylinder, "radius", "0")
        half = axis * _numbers(cylinder, "length", "0") / 2
        points = np.vstack([rim + half, rim - half])
    else:
        points = np.empty((0, 3))
    return np.asarray(points + _numbers(origin, "xyz", "0 0 0"))
