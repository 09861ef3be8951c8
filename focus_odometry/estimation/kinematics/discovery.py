"""Telling a URDF's feet, base and IMUs from its shape and its names."""

import re

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.errors import FocusError
from focus_odometry.estimation.kinematics.legs import HIGHEST_ANKLE, Leg
from focus_odometry.estimation.kinematics.soles import sole_frame
from focus_odometry.estimation.kinematics.upright import find_upright
from focus_odometry.estimation.kinematics.urdf import Link, Urdf

LEG_WORDS = {"leg", "hip", "thigh", "knee", "shin", "shank", "tibia", "calf", "ankle", "foot", "toe", "sole"}
SIDE_WORDS = {"left": 1, "l": 1, "fl": 1, "right": -1, "r": -1, "fr": -1}
IMU_WORDS = {"imu", "accelerometer", "accel", "gyro", "gyrometer", "gyroscope", "ahrs", "vectornav", "xsens"}
WORLD_LINKS = ("world", "odom", "map")
FEWEST_LEG_JOINTS = 2
# A third limb that reaches this share of the way to the feet is a leg too.
THIRD_LEG_REACH = 0.9
BY_HAND = "Name the feet with -p left_foot_frame:=LINK -p right_foot_frame:=LINK."


def find_feet(urdf: Urdf) -> tuple[str, str]:
    """The left and the right: a frame on the sole where there is one, and else the last link of the leg."""
    ends = _limb_ends(urdf)
    paths = [
        [joint for joint in urdf.ancestors(own.body) if joint not in urdf.ancestors(other.body)][::-1]
        for own, other in (ends, ends[::-1])
    ]
    legs = [Leg(urdf, "", end, path) for end, path in zip(ends, paths, strict=True)]
    by_name = _side(legs[0]) - _side(legs[1])
    x, y, _ = ends[0].placement.translation - ends[1].placement.translation
    if not by_name and abs(x) > abs(y):
        raise FocusError(
            f"Neither names nor axes tell which of '{ends[0].name}' and '{ends[1].name}' is left. {BY_HAND}"
        )
    left, right = legs if (by_name or y) > 0 else legs[::-1]
    upright = find_upright(np.eye(3), left.foot.placement.translation, right.foot.placement.translation, left.hip)
    feet = _foot(left, "left", upright), _foot(right, "right", upright)
    left_frame, right_frame = (sole_frame(leg, upright) or leg.foot for leg in feet)
    return left_frame.name, right_frame.name


def find_base(urdf: Urdf, feet: tuple[Link, Link]) -> str:
    """The robot's root, since only that can be given a parent in TF. A world and a floating base are passed over."""
    trunk = [0, *(joint for joint in urdf.ancestors(feet[0].body)[::-1] if joint in urdf.ancestors(feet[1].body))]
    # A floating base is one joint of that type, or a chain that has sliding ones.
    floating = [body for body in trunk[1:] if not urdf.has_one_axis(body) or urdf.joint(body).slides]
    if floating:
        trunk = [max(trunk[trunk.index(floating[-1]) :], key=lambda body: urdf.inertia(body).mass)]
    links = [link.name for body in trunk for link in urdf.links_of(body)]
    return next((name for name in links if name not in WORLD_LINKS), links[0])


def find_imus(urdf: Urdf, feet: tuple[Link, Link]) -> list[str]:
    """The IMU links outside the legs. Of an accelerometer and a gyro on one body, only the first's place matters."""
    in_legs = urdf.path(feet[0].body, feet[1].body)
    links = [link for link in urdf.links.values() if not set(urdf.ancestors(link.body)).intersection(in_legs)]
    imus = [link for link in links if IMU_WORDS & words(link.name)]
    gyros = [link.name for link in imus if "gyro" in link.name.lower()]
    bodies = {link.body for link in imus if link.name not in gyros}
    return [link.name for link in imus if link.name not in gyros or link.body not in bodies]


def words(name: str) -> set[str]:
    """`LHipYaw_link2` has l, hip, yaw and link, and also lhipyaw."""
    parts = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)
    return {word.lower() for word in (*parts, *re.findall(r"[A-Za-z]+", name))}


def _limb_ends(urdf: Urdf) -> tuple[Link, Link]:
    ends = leg_ends(urdf)
    if len(ends) < 2:
        raise FocusError(
            f"The URDF has no two legs of {FEWEST_LEG_JOINTS} joints or more. Give the whole robot's URDF."
        )
    if len(ends) > 2:
        listed = ", ".join(f"'{end.name}'" for end in ends)
        raise FocusError(f"More than two limbs could be legs ({listed}), and only bipeds are supported. {BY_HAND}")
    return ends[0], ends[1]


def leg_ends(urdf: Urdf) -> list[Link]:
    """The furthest links of up to three limbs that are called legs, or else of those that reach lowest."""
    in_a_leg = {0: False}
    for body in range(1, len(urdf.parents)):
        names = f"{urdf.joint_names[body]} {urdf.links_of(body)[0].name}"
        in_a_leg[body] = in_a_leg[urdf.parents[body]] or bool(LEG_WORDS & words(names))
    named = [link for link in urdf.links.values() if in_a_leg[link.body]]

    def reach(link: Link) -> float:
        return float(np.linalg.norm(link.placement.translation) if named else -link.placement.translation[2])

    def is_another_limb(link: Link, other: Link) -> bool:
        own, others = set(urdf.ancestors(link.body)), set(urdf.ancestors(other.body))
        # A rod beside a shank shares the hip and the knee with it.
        shared_leg_joints = sum(in_a_leg[joint] for joint in own & others)
        return min(len(own - others), len(others - own)) >= FEWEST_LEG_JOINTS > shared_leg_joints

    ends: list[Link] = []
    for link in sorted(named or urdf.links.values(), key=reach, reverse=True):
        if len(ends) < 3 and all(is_another_limb(link, end) for end in ends):
            ends.append(link)
    return ends[:2] + [end for end in ends[2:] if reach(end) > THIRD_LEG_REACH * reach(ends[1])]


def _side(leg: Leg) -> int:
    """Positive if the leg's names call it left."""
    names = [link.name for body in leg.joints for link in leg.urdf.links_of(body)]
    names += [leg.urdf.joint_names[joint] for joint in leg.joints]
    return sum(SIDE_WORDS.get(word, 0) for name in names for word in words(name))


def _foot(limb: Leg, side: str, upright: Array) -> Leg:
    """The limb's furthest link may be on a toe, or on a rod beside the shank."""
    urdf = limb.urdf

    def leg_to(body: int) -> Leg:
        joints = urdf.ancestors(body)[::-1]
        leg = Leg(urdf, side, urdf.links_of(body)[0], joints[joints.index(limb.joints[0]) :])
        # A point foot is fixed to the shank.
        end = max(urdf.links_of(body), key=lambda link: float(np.linalg.norm(link.placement.translation - leg.ankle)))
        is_point = np.linalg.norm(end.placement.translation - leg.ankle) > HIGHEST_ANKLE * limb.length
        return Leg(urdf, side, end, leg.joints) if is_point else leg

    for body in reversed(limb.joints[1:]):
        if (end := leg_to(body).last_body(upright)) != body:
            return leg_to(end)
    return leg_to(limb.foot.body)
