"""The outline of a rigid body, as points, from its boxes, spheres, cylinders and meshes."""

import itertools
import re
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element
from xml.sax.saxutils import quoteattr

import numpy as np
import pinocchio as pin

from focus_odometry.arrays import Array
from focus_odometry.estimation.kinematics.markup import numbers, placement
from focus_odometry.estimation.kinematics.urdf import Urdf, call_quietly
from focus_odometry.urdf_file import find_mesh

LARGEST_MESH_BYTES = 32_000_000
# Points around a cylinder's rim, and around each great circle of a sphere.
_ANGLES = np.linspace(0.0, 2 * np.pi, 72, endpoint=False)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES), np.zeros_like(_ANGLES)])
_SPHERE = np.vstack([np.roll(_CIRCLE, turn, axis=1) for turn in range(3)])
_CUBE = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))


@dataclass(frozen=True)
class Outline:
    points: Array
    """N x 3, in the root at the zero pose. There may be none."""
    source: str
    """In words, such as `collision mesh`."""
    uses_a_mesh: bool
    unread: list[str]
    """The meshes that are not there or cannot be read."""


def outline(urdf: Urdf, body: int) -> Outline:
    """From the collision shapes; failing those, from the visual meshes, since other visuals may be mere markers."""
    unread: list[str] = []
    for kind, wanted in (("collision", "geometry/*"), ("visual", "geometry/mesh")):
        clouds, uses_a_mesh = [], False
        for link in urdf.links_of(body):
            for part in link.element.findall(kind):
                if (shape := part.find(wanted)) is None:
                    continue
                origin = part.find("origin")
                where = link.placement * placement(
                    np.r_[numbers(origin, "xyz", "0 0 0"), numbers(origin, "rpy", "0 0 0")]
                )
                points = _mesh(shape, urdf.folder) if shape.tag == "mesh" else _primitive(shape, where.rotation)
                if len(points):
                    clouds.append(points @ where.rotation.T + where.translation)
                    uses_a_mesh |= shape.tag == "mesh"
                elif shape.tag == "mesh":
                    unread.append(shape.get("filename", ""))
        if clouds:
            return Outline(np.vstack(clouds), f"{kind} {'mesh' if uses_a_mesh else 'shapes'}", uses_a_mesh, unread)
    return Outline(np.empty((0, 3)), "", False, unread)


def _primitive(shape: Element, rotation: Array) -> Array:
    if shape.tag == "box":
        return np.asarray(_CUBE * numbers(shape, "size", "0 0 0"))
    if shape.tag == "sphere":
        # Turned back, so that its lowest point is among them.
        return np.asarray(_SPHERE @ rotation * numbers(shape, "radius", "0"))
    if shape.tag in ("cylinder", "capsule"):
        end = (_CIRCLE if shape.tag == "cylinder" else _SPHERE) * numbers(shape, "radius", "0")
        half = np.r_[0.0, 0.0, numbers(shape, "length", "0") / 2]
        return np.vstack([end + half, end - half])
    return np.empty((0, 3))


def _mesh(shape: Element, folder: Path | None) -> Array:
    """Its vertices, by Pinocchio's loader, which is reached through a URDF of this mesh alone."""
    path = find_mesh(shape.get("filename", ""), folder)
    if path is None or path.stat().st_size > LARGEST_MESH_BYTES:
        return np.empty((0, 3))
    mesh = f"<geometry><mesh filename={quoteattr(str(path))}/></geometry>"
    text = f'<robot name="mesh"><link name="mesh"><collision>{mesh}</collision></link></robot>'
    loaded, _ = call_quietly(lambda: pin.buildGeomFromUrdfString(pin.buildModelFromXML(text), text, pin.COLLISION))
    if loaded is None or not loaded.ngeoms:
        return np.empty((0, 3))
    vertices = np.array(loaded.geometryObjects[0].geometry.vertices()) * numbers(shape, "scale", "1 1 1")
    return np.asarray(vertices[np.isfinite(vertices).all(axis=1)] * _metres_per_unit(path))


def _metres_per_unit(path: Path) -> float:
    """RViz and Gazebo apply a COLLADA file's unit, and Pinocchio's loader does not."""
    unit = re.search(rb"""<unit\b[^>]*\bmeter=["'](\d*\.?\d+(?:[eE]-?\d+)?)["']""", path.read_bytes())
    return float(unit[1]) if unit and path.suffix.lower() == ".dae" else 1.0
