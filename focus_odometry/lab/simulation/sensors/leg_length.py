"""A URDF whose legs are shorter than the robot's."""

from dataclasses import replace
from xml.etree import ElementTree

from focus_odometry.recordings.episodes.episode import RobotDescription


def understate_legs(robot: RobotDescription, leg_scale: float) -> RobotDescription:
    """The real legs are `leg_scale` times as long as the result's, from each leg's first joint to its sole."""
    root = ElementTree.fromstring(robot.urdf)
    joint_above = {joint.findall("child")[0].attrib["link"]: joint for joint in root.findall("joint")}

    def links_up_from(link: str) -> list[str]:
        above = joint_above.get(link)
        return [] if above is None else [link, *links_up_from(above.findall("parent")[0].attrib["link"])]

    left, right = links_up_from(robot.left_foot_frame), links_up_from(robot.right_foot_frame)
    legs = set(left) ^ set(right)
    parts = [link for link in root.findall("link") if link.attrib["name"] in legs]
    parts += [joint for joint in root.findall("joint") if joint.findall("parent")[0].attrib["link"] in legs]
    for origin in (origin for part in parts for origin in part.iter("origin")):
        origin.set("xyz", " ".join(f"{float(value) / leg_scale:.9g}" for value in origin.get("xyz", "0 0 0").split()))
    return replace(robot, urdf=ElementTree.tostring(root, encoding="unicode"))
