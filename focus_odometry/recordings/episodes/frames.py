"""The frames of an episode, whose samples are known to be clean."""

from focus_odometry.estimation.framing.frame import Frame
from focus_odometry.estimation.framing.framer import Framer
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.samples import ImuSample
from focus_odometry.recordings.episodes.episode import Episode


def episode_frames(episode: Episode, robot: Robot) -> list[Frame]:
    columns = [episode.joint_names.index(name) for name in robot.joint_names]
    framer, frames = Framer(), []
    for sample in episode.samples():
        if isinstance(sample, ImuSample):
            frames += framer.add_imu(sample)
        else:
            values = ([row[i] for i in columns] for row in (sample.positions, sample.velocities, sample.efforts))
            frames += framer.add_joints(sample.stamp_ns, *values)
    return frames
