"""Where a foot's sole is, and which way it faces."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
import pinocchio as pin

from focus_odometry.arrays import Array
from focus_odometry.errors import FocusError
from focus_odometry.estimation.kinematics.legs import Leg
from focus_odometry.estimation.kinematics.markup import placement
from focus_odometry.estimation.kinematics.upright import nearest_axis
from focus_odometry.estimation.kinematics.urdf import Link

# In metres. What lies within this of a foot's lowest point is its sole, or the tip of a point foot.
SOLE_THICKNESS = 0.01
TIP_THICKNESS = 0.001
# In metres. A frame further above the foot's underside is not on the sole, even allowing for padded shapes.
HIGHEST_SOLE_FRAME = 0.015
# Of a foot's length: the least that lies on the ground when it is flat.
LEAST_FLAT_SHARE = 0.5
# An axis this near to up at the zero pose is the sole's normal. So is a z axis, up to the second angle.
SQUARE = math.radians(10.0)
STEEPEST_Z = math.radians(60.0)
# In radians. A joint whose range ends further from zero shows that the robot cannot stand at its zero pose.
FAR_FROM_ZERO = 0.3
# From a foot's centre of mass down to its sole, in standard deviations of its height. A solid box has 1.73.
SOLE_BELOW_CENTRE = 1.5


@dataclass(frozen=True)
class Sole:
    link: str
    placement: pin.SE3
    """In that link: the middle of the sole, with x forward, y left and z up."""
    source: str
    """What showed it, in words."""
    is_point: bool
    """The leg has no ankle, so this frame turns with the shank. It is level at the zero pose."""
    needs_a_mesh: bool = False
    warning: str = ""
    """Not empty if it is only an estimate."""

    def origin(self) -> str:
        """As the parameters left_sole_origin and right_sole_origin give it."""
        values = np.r_[self.placement.translation, pin.rpy.matrixToRpy(self.placement.rotation)]
        return " ".join(f"{value:g}" for value in values.round(4) + 0.0)

    def describe(self) -> str:
        x, y, z = self.placement.translation.round(3) + 0.0
        kind = "a point foot, " if self.is_point else ""
        return f"{kind}x {x:.3f} y {y:.3f} z {z:.3f} m in '{self.link}', from {self.source}"


def find_sole(leg: Leg, upright: Array, origin: Array | None = None) -> Sole:
    """`origin` is the parameter's value. Else a frame on the sole shows it, or the foot's shapes, or its inertia."""
    foot = leg.foot
    if origin is not None:
        where = foot.placement * placement(origin)
        axes = where.rotation if len(origin) > 3 else _frame_axes(leg, where, upright)
        return _sole(leg, pin.SE3(axes, where.translation), f"{leg.side}_sole_origin")
    if _is_a_marker(leg, foot) and _is_on_underside(leg, foot, upright):
        return _at_frame(leg, foot, upright)
    if _shows_underside(leg, upright[:, 2]):
        return _sole(leg, _underside(leg, upright), f"its {leg.outline.source}", leg.outline.uses_a_mesh)
    if frame := sole_frame(leg, upright):
        return _at_frame(leg, frame, upright)
    return _from_inertia(leg, upright)


def sole_frame(leg: Leg, upright: Array) -> Link | None:
    """The frame that the maker put on this foot's sole, as REP-120's `l_sole`."""
    links = [link for link in leg.urdf.links_of(leg.foot.body) if "sole" in link.name.lower()]
    links = [link for link in links if _is_a_marker(leg, link) and _is_on_underside(leg, link, upright)]
    return min(links, key=lambda link: len(link.name), default=None)


def _sole(leg: Leg, where: pin.SE3, source: str, needs_a_mesh: bool = False, warning: str = "") -> Sole:
    is_point = leg.has_no_ankle(where.translation)
    return Sole(leg.foot.name, leg.foot.placement.actInv(where), source, is_point, needs_a_mesh, warning)


def _at_frame(leg: Leg, frame: Link, upright: Array) -> Sole:
    where = pin.SE3(_frame_axes(leg, frame.placement, upright), frame.placement.translation)
    return _sole(leg, where, "that frame" if frame is leg.foot else f"the frame '{frame.name}'")


def _is_a_marker(leg: Leg, link: Link) -> bool:
    """A link on a fixed joint, with no shape of its own and away from the ankle, was put there on purpose."""
    has_shape = any(link.element.find(path) is not None for path in ("collision", "visual/geometry/mesh"))
    is_at_ankle = np.linalg.norm(link.placement.translation - leg.ankle) < TIP_THICKNESS
    return leg.urdf.is_on_a_fixed_joint(link) and not has_shape and not is_at_ankle


def _is_on_underside(leg: Leg, frame: Link, upright: Array) -> bool:
    if not _shows_underside(leg, upright[:, 2]):
        return True
    underside = _underside(leg, upright)
    return bool(underside.actInv(frame.placement).translation[2] < HIGHEST_SOLE_FRAME)


def _shows_underside(leg: Leg, up: Array) -> bool:
    """Shapes beside a missing mesh may be those of the ankle alone, and a mesh may be in millimetres."""
    points, inertia = leg.outline.points, leg.urdf.inertia(leg.foot.body)
    if not len(points) or np.ptp(points, axis=0).max() > 2 * max(leg.length, 0.5):
        return False
    return not leg.outline.unread or bool((points @ up).min() < inertia.lever @ up)


def _frame_axes(leg: Leg, frame: pin.SE3, upright: Array) -> Array:
    """A sole's axes where no shape shows them."""
    up = upright[:, 2]
    if leg.has_no_ankle(frame.translation):
        return upright
    if _shows_underside(leg, up):
        return np.array(_underside(leg, upright).rotation)
    normal, z = nearest_axis(frame.rotation, up), frame.rotation[:, 2]
    is_square = normal @ up > math.cos(SQUARE)
    if is_square and (frame != leg.foot.placement or _is_a_marker(leg, leg.foot) or _can_stand_at_zero(leg)):
        return _axes(normal, upright)
    if not is_square and z @ up > math.cos(STEEPEST_Z):
        return _axes(z, upright)
    raise FocusError(
        f"The {leg.side} foot is not level at the URDF's zero pose, and no shape or mesh shows its sole. Put the "
        f"meshes by the URDF, or set {leg.side}_sole_origin to the sole's x y z roll pitch yaw in '{leg.foot.name}'."
    )


def _can_stand_at_zero(leg: Leg) -> bool:
    return all(leg.urdf.distance_to_range(joint) < FAR_FROM_ZERO for joint in leg.joints)


def _axes(normal: Array, upright: Array) -> Array:
    forward = upright[:, 0] - normal * (normal @ upright[:, 0])
    forward /= np.linalg.norm(forward)
    return np.column_stack([forward, np.cross(normal, forward), normal])


def _underside(leg: Leg, upright: Array) -> pin.SE3:
    points = leg.outline.points
    tip = _middle_of_lowest(points, upright, TIP_THICKNESS)
    if leg.has_no_ankle(tip) and np.ptp(_lowest(points @ upright, SOLE_THICKNESS)[:, 0]) < 0.2 * leg.length:
        return pin.SE3(upright, tip)
    axes = _flat_axes(leg, upright)
    return pin.SE3(axes, _middle_of_lowest(points, axes, SOLE_THICKNESS))


def _flat_axes(leg: Leg, upright: Array) -> Array:
    """The axes in which the foot lies flat: the link's own, or the zero pose's, or else of any pitch."""
    points = leg.outline.points
    side_view = np.unique((points @ upright[:, ::2]).round(4), axis=0)
    length = float(np.linalg.norm(np.ptp(side_view, axis=0)))
    link_axes = _axes(nearest_axis(leg.foot.placement.rotation, upright[:, 2]), upright)
    supports = [np.ptp(_lowest(points @ axes, SOLE_THICKNESS)[:, :2], axis=0) for axes in (link_axes, upright)]
    best = int(supports[1].sum() > supports[0].sum() + SOLE_THICKNESS)
    if supports[best][0] > LEAST_FLAT_SHARE * length:
        return (link_axes, upright)[best]
    # The longest edge of the side view's convex hull that faces down and away from the ankle.
    ankle = leg.ankle @ upright[:, ::2]
    edges = [edge for edge in _lower_hull(side_view) if _cross(edge[1] - edge[0], ankle - edge[0]) > 0.0]
    forward, rise = max((end - start for start, end in edges), key=lambda edge: edge @ edge, default=(0.0, 0.0))
    if math.hypot(forward, rise) < LEAST_FLAT_SHARE * length:
        # A rounded foot.
        return upright
    return _axes(upright @ (-rise, 0.0, forward) / math.hypot(forward, rise), upright)


def _lower_hull(points: Array) -> list[tuple[Array, Array]]:
    """The edges, by Andrew's monotone chain. `points` are sorted."""
    hull: list[Array] = []
    for point in points[np.r_[True, np.diff(points[:, 0]) > 0]]:
        while len(hull) > 1 and _cross(hull[-1] - hull[-2], point - hull[-2]) <= 0.0:
            hull.pop()
        hull.append(point)
    return list(itertools.pairwise(hull))


def _cross(first: Array, second: Array) -> float:
    return float(first[0] * second[1] - first[1] * second[0])


def _lowest(points: Array, thickness: float) -> Array:
    return np.asarray(points[points[:, 2] < points[:, 2].min() + thickness])


def _middle_of_lowest(points: Array, axes: Array, thickness: float) -> Array:
    lowest = _lowest(points @ axes, thickness)
    x, y, _ = (lowest.min(axis=0) + lowest.max(axis=0)) / 2
    return np.asarray(axes @ (x, y, lowest[:, 2].min()))


def _from_inertia(leg: Leg, upright: Array) -> Sole:
    """Most of a foot's mass is in its sole plate, so the sole is a little below the centre of mass."""
    frame, inertia = leg.foot.placement, leg.urdf.inertia(leg.foot.body)
    axes, position = _frame_axes(leg, frame, upright), frame.translation
    source = "that link's origin"
    if inertia.mass > 0.0 and not leg.has_no_ankle(position):
        up = axes[:, 2]
        variance = (np.trace(inertia.inertia) / 2 - up @ inertia.inertia @ up) / inertia.mass
        estimate = inertia.lever - up * SOLE_BELOW_CENTRE * math.sqrt(max(variance, 0.0))
        # Some files have placeholders for inertias.
        if not leg.has_no_ankle(estimate):
            position, source = estimate, "its inertia"
    unread = leg.outline.unread
    cause = f"its mesh '{unread[0]}' is not there or cannot be read" if unread else "it has no usable shape"
    warning = (
        f"The sole of '{leg.foot.name}' is only estimated, from {source}, and may be centimetres off: {cause}. "
        f"Set {leg.side}_sole_origin; `focus-odometry init` finds it if the meshes are beside the URDF."
    )
    return _sole(leg, pin.SE3(axes, position), f"{source} (an estimate)", warning=warning)
