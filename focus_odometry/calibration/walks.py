"""A recording as `calibrate` and fine-tuning take it, and one run of the estimator through it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.estimator import FocusEstimator, Update
from focus_odometry.estimation.frame import FRAME_PERIOD, Frame
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.evaluation.metrics.reference_offsets import ReferenceOffsets
from focus_odometry.recordings.trajectories.trajectory import Trajectory

LAG_SECONDS = 10.0
"""The lag is taken after this much walking. Clocks that drift apart change it later, but not for the next launch."""


@dataclass(frozen=True)
class Walk:
    name: str
    frames: list[Frame]
    reference: Trajectory | None = None
    offsets: ReferenceOffsets = field(default_factory=ReferenceOffsets)
    """What is still to be taken out of the reference."""
    distance: float | None = None
    """By tape, in metres: from where the base began to where it ended."""


class Run(NamedTuple):
    path: Trajectory
    calibration: Calibration
    """What a next launch would start from."""
    walking_seconds: float
    zeros_and_mount: tuple[Array, Array]
    """See `JointFit.zeros_and_mount`."""


@dataclass(frozen=True)
class Runner:
    robot: Robot
    model: Path | None = None

    def run(self, walk: Walk, start: Calibration | None, on_update: Callable[[Update], None] | None = None) -> Run:
        estimator = FocusEstimator(self.robot, self.model, start, on_update)
        poses, walking, lag = [], 0.0, estimator.calibration.joint_lag
        for estimate in map(estimator.step, walk.frames):
            poses.append((estimate.stamp_ns, estimate.position, estimate.orientation_xyzw))
            walking += FRAME_PERIOD * (estimate.legs_move and not estimate.support.is_lacking)
            if walking < LAG_SECONDS:
                lag = estimator.calibration.joint_lag
        path = Trajectory(*map(np.array, zip(*poses, strict=True)))
        learnt = replace(estimator.calibration, joint_lag=lag, gyro_bias=np.zeros(3), accelerometer_bias=np.zeros(3))
        return Run(path, learnt, walking, estimator.joint_fit.zeros_and_mount())
