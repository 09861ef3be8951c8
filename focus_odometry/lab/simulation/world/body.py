"""The A3 Ultra's body, and other bipeds made by reshaping its URDF."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from focus_odometry.resources import resource_path

SIDES = ("left", "right")
LEG_JOINTS = ("hip_pitch", "hip_roll", "hip_yaw", "knee", "ankle_pitch", "ankle_roll")
JOINT_NAMES = tuple(f"{side}_{joint}_joint" for side in SIDES for joint in LEG_JOINTS)
BASE_FRAME = "pelvis_link"
IMU_FRAME = "imu_in_pelvis_Link"
SOLE_FRAMES = ("left_sole", "right_sole")
LEG_LENGTH = 0.785
BOX_FOOT_THICKNESS = 0.03


@dataclass(frozen=True)
class Body:
    """Lengths are in metres before `scale` is applied. The defaults are the A3 Ultra's."""

    scale: float = 1.0
    density: float = 1.0
    thigh: float = 0.37
    hip_half_width: float = 0.122982963
    ankle_height: float = 0.067
    heel: float = 0.084
    toe: float = 0.145
    foot_half_width: float = 0.0526
    foot: str = "box"
    """`box`, `spheres` (one at each corner) or `capsules` (one along each edge)."""
    foot_radius: float = 0.015
    sole_frame_x: float = 0.04
    imu_xyz: tuple[float, ...] = (0.00437, 0.0, -0.21165)
    imu_rpy: tuple[float, ...] = (0.0, 0.0, 0.0)

    @property
    def shank(self) -> float:
        return LEG_LENGTH - self.thigh

    # Bodies of one shape move alike when time goes with the root of their size (equal Froude numbers).
    @property
    def time_scale(self) -> float:
        return math.sqrt(self.scale)

    @property
    def mass_scale(self) -> float:
        return self.density * self.scale**3

    @property
    def torque_scale(self) -> float:
        return self.mass_scale * self.scale

    def urdf(self) -> str:
        text = resource_path("urdf/a3_ultra.urdf").read_text(encoding="utf-8")
        if self == A3:
            return text
        robot = ElementTree.fromstring(text)
        robot.set("name", "varied_biped")
        for link in robot.findall("link"):
            for shape in link.findall("visual") + link.findall("collision"):
                link.remove(shape)
        self._reshape(robot)
        self._resize(robot)
        return ElementTree.tostring(robot, encoding="unicode")

    def _reshape(self, robot: Element) -> None:
        origins = {joint.get("name"): origin for joint in robot.findall("joint") for origin in joint.findall("origin")}
        links = {link.get("name"): link for link in robot.findall("link")}
        origins["imu_in_pelvis_joint"].attrib = {"xyz": _text(self.imu_xyz), "rpy": _text(self.imu_rpy)}
        for side in SIDES:
            _multiply(origins[f"{side}_hip_pitch_joint"], "xyz", (1, self.hip_half_width / A3.hip_half_width, 1))
            origins[f"{side}_knee_joint"].set("xyz", _text((0, 0, -self.thigh)))
            origins[f"{side}_ankle_pitch_joint"].set("xyz", _text((0, 0, -self.shank)))
            origins[f"{side}_sole_joint"].set("xyz", _text((self.sole_frame_x, 0, -self.ankle_height)))
            self._add_foot_shapes(links[f"{side}_ankle_roll_Link"])

    def _add_foot_shapes(self, link: Element) -> None:
        def add(shape: str, xyz: Iterable[float], pitch: float = 0.0, **sizes: Iterable[float]) -> None:
            collision = SubElement(link, "collision")
            SubElement(collision, "origin", xyz=_text(xyz), rpy=_text((0, pitch, 0)))
            SubElement(SubElement(collision, "geometry"), shape, {name: _text(size) for name, size in sizes.items()})

        length, middle = self.heel + self.toe, (self.toe - self.heel) / 2
        if self.foot == "box":
            size = (length, 2 * self.foot_half_width, BOX_FOOT_THICKNESS)
            add("box", (middle, 0, BOX_FOOT_THICKNESS / 2 - self.ankle_height), size=size)
            return
        edges, height = (-self.foot_half_width, self.foot_half_width), self.foot_radius - self.ankle_height
        for x, y in itertools.product((-self.heel, self.toe), edges):
            add("sphere", (x, y, height), radius=[self.foot_radius])
        if self.foot == "capsules":  # URDF has none: a capsule is a cylinder between two spheres.
            for y in edges:
                add("cylinder", (middle, y, height), math.pi / 2, radius=[self.foot_radius], length=[length])

    def _resize(self, robot: Element) -> None:
        factors = {
            "origin": {"xyz": self.scale},
            "box": {"size": self.scale},
            "sphere": {"radius": self.scale},
            "cylinder": {"radius": self.scale, "length": self.scale},
            "mass": {"value": self.mass_scale},
            "inertia": dict.fromkeys(("ixx", "ixy", "ixz", "iyy", "iyz", "izz"), self.mass_scale * self.scale**2),
            "limit": {"effort": self.torque_scale, "velocity": 1 / self.time_scale},
            "dynamics": {"damping": self.torque_scale * self.time_scale, "friction": self.torque_scale},
        }
        for element in robot.iter():
            for attribute, factor in factors.get(element.tag, {}).items():
                _multiply(element, attribute, [factor])


A3 = Body()


def random_shape(rng: np.random.Generator) -> Body:
    """Other proportions and feet, at the A3's size."""
    return Body(
        thigh=LEG_LENGTH * rng.uniform(0.44, 0.55),
        hip_half_width=rng.uniform(0.09, 0.15),
        ankle_height=rng.uniform(0.04, 0.11),
        heel=rng.uniform(0.06, 0.12),
        toe=rng.uniform(0.12, 0.19),
        foot_half_width=rng.uniform(0.033, 0.07),
        foot=str(rng.choice(["box", "spheres", "capsules"])),
        foot_radius=rng.uniform(0.005, 0.03),
    )


def random_body(rng: np.random.Generator) -> Body:
    """Another shape, size and weight, with the IMU and the sole frames elsewhere."""
    shape = random_shape(rng)
    return replace(
        shape,
        scale=rng.uniform(0.55, 1.1),
        density=rng.uniform(0.8, 1.6),
        sole_frame_x=rng.uniform(-0.8 * shape.heel, 0.8 * shape.toe) if rng.random() < 0.5 else rng.uniform(0, 0.05),
        imu_xyz=(rng.uniform(-0.1, 0.1), rng.uniform(-0.05, 0.05), rng.uniform(-0.25, 0.3)),
        imu_rpy=tuple(rng.uniform(-math.pi, math.pi, 3) * (rng.random() < 0.6)),
    )


def _text(numbers: Iterable[float]) -> str:
    return " ".join(f"{number:.9g}" for number in numbers)


def _multiply(element: Element, attribute: str, factors: Iterable[float]) -> None:
    element.set(attribute, _text(np.array(element.attrib[attribute].split(), dtype=float) * list(factors)))
