"""A leg at the URDF's zero pose, and whether it ends in a foot."""

import functools
import math
from dataclasses import dataclass

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.errors import FocusError
from focus_odometry.estimation.kinematics.shapes import Outline, outline
from focus_odometry.estimation.kinematics.urdf import Link, Urdf

# In metres. A longer leg was exported in centimetres or millimetres.
MAX_LEG_LENGTH = 5.0
# From the hip, a toe's joint is less than this many times as far as the foot; an ankle is about twice the knee.
MAX_REACH_BEYOND_FOOT = 1.5
# Of the leg's length: a toe's or a heel's joint is at least this far from the ankle, and more along than down.
LEAST_TOE_DISTANCE = 0.05
# Of the foot's mass. A lighter part on a joint of its own is a rod or a sensor.
LEAST_FOOT_MASS = 0.15
# Of the leg's length. With its last joint further than this from its end, a leg has no ankle.
HIGHEST_ANKLE = 0.3
# A wheel's radius is the same all round, within this share.
ROUNDNESS = 0.1


@dataclass
class Leg:
    urdf: Urdf
    side: str
    foot: Link
    joints: list[int]
    """From the hip down: those that move this foot and not the other."""

    @property
    def parameter(self) -> str:
        return f"{self.side}_foot_frame"

    @functools.cached_property
    def hip(self) -> Array:
        origins = np.array([self.urdf.joint(joint).placement.translation for joint in self.joints])
        return np.asarray(origins[np.linalg.norm(origins - self.foot.placement.translation, axis=1).argmax()])

    @property
    def ankle(self) -> Array:
        """The last joint, which on a point foot is the knee."""
        return np.array(self.urdf.joint(self.joints[-1]).placement.translation)

    @property
    def length(self) -> float:
        return float(np.linalg.norm(self.foot.placement.translation - self.hip))

    @functools.cached_property
    def outline(self) -> Outline:
        return outline(self.urdf, self.foot.body)

    def has_no_ankle(self, sole: Array) -> bool:
        return bool(np.linalg.norm(sole - self.ankle) > HIGHEST_ANKLE * np.linalg.norm(sole - self.hip))

    def require_foot(self, upright: Array) -> None:
        """Taken for a foot, a knee, half an ankle or a wheel gives a smooth and wrong path."""
        if self.length > MAX_LEG_LENGTH:
            raise FocusError(f"The URDF's legs are {self.length:.0f} m long. Set urdf to a file in metres.")
        end = self.last_body(upright)
        name = self.urdf.links_of(end)[0].name
        if end and self._is_wheel(end, upright[:, 2]):
            raise FocusError(
                f"The {self.side} leg ends in a wheel, '{name}'. Leg odometry needs feet that stand still on the "
                "ground: use wheel odometry for this robot."
            )
        if end != self.foot.body:
            raise FocusError(
                f"{self.parameter} '{self.foot.name}' is not a foot: the leg goes on to '{name}'. "
                f"Set {self.parameter} to that, or to a frame on its sole."
            )

    def last_body(self, upright: Array) -> int:
        """The foot's own, unless the leg goes on by more than toes and rods."""
        urdf, end = self.urdf, self.foot.body
        if end != self.joints[-1]:
            # The URDF's root is in this leg.
            return end
        for body in range(end + 1, len(urdf.parents)):
            if urdf.parents[body] == end and urdf.has_one_axis(body) and self._continues_leg(end, body, upright):
                end = body
        return end

    def _continues_leg(self, above: int, body: int, upright: Array) -> bool:
        urdf = self.urdf
        start, origin = (urdf.joint(each).placement.translation for each in (above, body))
        reach = max(self.length, float(np.linalg.norm(start - self.hip)))
        if np.linalg.norm(origin - self.hip) > MAX_REACH_BEYOND_FOOT * reach:
            return True
        # An ankle's cross is light, but carries the foot.
        carried = sum(urdf.inertia(each).mass for each in urdf.descendants(body))
        if carried < LEAST_FOOT_MASS * urdf.inertia(above).mass:
            return False
        # A toe or a heel pitches, ahead of or behind an ankle that does so too.
        forward, _, height = (origin - start) @ upright
        is_apart = max(-height, LEAST_TOE_DISTANCE * reach) < abs(forward) < HIGHEST_ANKLE * reach
        ankle = [
            joint
            for joint in map(urdf.joint, filter(urdf.has_one_axis, urdf.ancestors(above)[:3]))
            if np.linalg.norm(joint.placement.translation - start) < HIGHEST_ANKLE * reach
        ]
        pitches = [
            abs(joint.placement.rotation @ joint.axis @ upright[:, 1]) > 0.7 for joint in (urdf.joint(body), *ankle)
        ]
        return not (is_apart and pitches[0] and any(pitches[1:]))

    def _is_wheel(self, body: int, up: Array) -> bool:
        joint = self.urdf.joint(body)
        axle = joint.placement.rotation @ joint.axis
        if joint.slides or joint.limits[1] - joint.limits[0] < 1.5 * math.pi or abs(axle @ up) > 0.7:
            return False
        points = (self.outline if body == self.foot.body else outline(self.urdf, body)).points
        if not len(points):
            return "wheel" in f"{joint.name} {self.urdf.links_of(body)[0].name}".lower()
        across = np.cross(axle, up) / np.linalg.norm(np.cross(axle, up))
        angles = np.linspace(0.0, math.tau, 16, endpoint=False)
        spokes = np.outer(across, np.cos(angles)) + np.outer(np.cross(axle, across), np.sin(angles))
        radii = ((points - joint.placement.translation) @ spokes).max(axis=0)
        return bool(radii.min() > (1.0 - ROUNDNESS) * radii.max())


def find_legs(urdf: Urdf, trunk: Link, left_foot_frame: str, right_foot_frame: str) -> list[Leg]:
    """The left and the right. `trunk` is any link that is in neither."""
    feet = urdf.link(left_foot_frame, "left_foot_frame"), urdf.link(right_foot_frame, "right_foot_frame")
    paths = [urdf.chain(trunk.body, foot.body) for foot in feet]
    own = [[joint for joint in path if joint not in other] for path, other in (paths, paths[::-1])]
    if not all(own):
        raise FocusError(
            f"'{left_foot_frame}' and '{right_foot_frame}' are not on two legs of their own. "
            "Set left_foot_frame and right_foot_frame to the soles."
        )
    return [Leg(urdf, *leg) for leg in zip(("left", "right"), feet, own, strict=True)]
