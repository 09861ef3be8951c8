"""Joint angles as the `focus` network gets them from legs that bend."""

import json
from dataclasses import replace

import numpy as np
from scipy.ndimage import convolve1d

from focus_odometry.estimation.framing.frame import GRAVITY, Frame
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.recordings.episodes.episode import Episode

# The estimator smooths efforts over three frames, which leaves about this share of their noise.
EFFORT_SMOOTHING, NOISE_LEFT = (0.125, 0.75, 0.125), (0.3, 1.0)
# Without efforts, little of the bending can be taken out. So this share of the stiff robots is made to bend,
BENT_SHARE = 0.25
# by this many radians under a torque of this share of the robot's weight times its leg's length.
GIVE, PEAK_LOAD = np.radians((1.0, 4.0)), (0.2, 0.35)


def with_bending(episode: Episode, robot: Robot, frames: list[Frame], rng: np.random.Generator) -> list[Frame]:
    """Calibration takes bending out with the efforts, and so puts their noise into the angles."""
    shape = len(frames), len(robot.joint_names)
    if "compensated_compliance" in episode.labels:
        columns = [episode.joint_names.index(name) for name in robot.joint_names]
        compliance = np.array(json.loads(episode.labels["compensated_compliance"]))[columns]
        loads = rng.normal(0.0, json.loads(episode.labels["effort_noise"]) * rng.uniform(*NOISE_LEFT), shape)
    elif rng.random() < BENT_SHARE and all(frame.joint_efforts is not None for frame in frames):
        leg = np.linalg.norm(robot.poses(np.zeros(shape[1])).foot_positions[0])
        give = rng.uniform(*GIVE) * rng.uniform(0.7, 1.3, shape[1])
        compliance = give / (rng.uniform(*PEAK_LOAD) * robot.mass * GRAVITY * leg)
        loads = np.array([frame.joint_efforts for frame in frames])
    else:
        return frames
    leads = compliance * convolve1d(loads, EFFORT_SMOOTHING, axis=0, mode="nearest")
    return [
        replace(frame, joint_positions=frame.joint_positions + lead) for frame, lead in zip(frames, leads, strict=True)
    ]
