"""A URDF whose legs end at the ankles. The estimator then sees point feet, which roll as the real soles do."""

from dataclasses import replace
from xml.etree import ElementTree

from focus_odometry.recordings.episodes.episode import RobotDescription

BALL_RADIUS = 0.02


def with_point_feet(robot: RobotDescription) -> RobotDescription:
    root = ElementTree.fromstring(robot.urdf)
    links = {link.attrib["name"]: link for link in root.findall("link")}
    joints = root.findall("joint")

    def remove_below(link: str) -> None:
        for joint in joints:
            if joint.findall("parent")[0].attrib["link"] == link:
                child = joint.findall("child")[0].attrib["link"]
                remove_below(child)
                root.remove(joint)
                root.remove(links[child])

    feet = []
    for side in ("left", "right"):
        ankle = next(joint for joint in joints if joint.attrib["name"].lower().startswith(f"{side}_ankle_pitch"))
        ankle.set("type", "fixed")
        feet.append(ankle.findall("child")[0].attrib["link"])
        remove_below(feet[-1])
        foot = links[feet[-1]]
        for shape in foot.findall("visual") + foot.findall("collision"):
            foot.remove(shape)
        # The ball's underside is the ankle's centre, which is what rests while the real sole lies flat.
        ball = ElementTree.SubElement(foot, "collision")
        ElementTree.SubElement(ball, "origin", xyz=f"0 0 {BALL_RADIUS}")
        ElementTree.SubElement(ElementTree.SubElement(ball, "geometry"), "sphere", radius=str(BALL_RADIUS))
    urdf = ElementTree.tostring(root, encoding="unicode")
    return replace(robot, urdf=urdf, left_foot_frame=feet[0], right_foot_frame=feet[1])
