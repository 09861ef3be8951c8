"""A bag's frames for the offline fit, once the node would accept them."""

from collections import deque
from pathlib import Path

from focus_odometry.errors import FocusError
from focus_odometry.estimation.event_log import log_notice
from focus_odometry.estimation.frame import Frame
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.status import Level, Notice
from focus_odometry.parameters import Parameters
from focus_odometry.recordings.bags.frames import bag_frames
from focus_odometry.recordings.replay import replay


def accepted_frames(bag: Path, parameters: Parameters) -> tuple[Robot, list[Frame]]:
    """A fit would make what it can of a reversed joint or a turned IMU. The replay names those."""
    notices: list[Notice] = []
    try:
        deque(replay(bag, parameters.updated({"memory_file": ""}), notices.append, f"Checking {bag.name}"), maxlen=0)
        robot, frames = bag_frames(bag, parameters)
    except FocusError as error:
        raise FocusError(f"In '{bag}': {error}") from None
    for refusal in dict.fromkeys(notice.text for notice in notices if notice.level == Level.ERROR):
        log_notice(Notice(Level.WARN, f"Part of '{bag}' was refused: {refusal}"))
    return robot, frames
