"""A bag's frames, checked and mended as the node's are, for fine-tuning and benchmarks."""

from pathlib import Path

from focus_odometry.estimation.event_log import log_notice
from focus_odometry.estimation.frame import Frame
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.status import Level, Notice
from focus_odometry.parameters import Parameters
from focus_odometry.recordings.bags.bag import Bag
from focus_odometry.recordings.bags.sensor_topics import BagInput
from focus_odometry.recordings.playback import frames_of


def bag_frames(path: Path, parameters: Parameters) -> tuple[Robot, list[Frame]]:
    with Bag(path) as bag:
        source = BagInput(bag, parameters)
        robot = Robot.from_parameters(parameters, source.urdf)
        frames = frames_of(source.samples(), parameters, robot)
    for warning in bag.warnings:
        log_notice(Notice(Level.WARN, warning))
    return robot, frames
