"""An episode's frames, checked and mended as the node's are."""

from focus_odometry.estimation.frame import Frame
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.parameters import Parameters
from focus_odometry.recordings.episodes.episode import Episode
from focus_odometry.recordings.playback import frames_of


def episode_frames(episode: Episode, robot: Robot) -> list[Frame]:
    """Its samples are in the default units, and count as received at their stamps."""
    return frames_of(((sample, sample.stamp_ns) for sample in episode.samples()), Parameters(), robot)
