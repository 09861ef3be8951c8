"""A recording as the offline fit takes it, and one run of the estimator through it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.estimate import MOVING_LEG
from focus_odometry.estimation.focus.estimator import FocusEstimator, Update
from focus_odometry.estimation.frame import Frame
from focus_odometry.estimation.intake.clocks.lag_trend import LagDrift, LagTrend
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.evaluation.metrics.reference_offsets import ReferenceOffsets
from focus_odometry.recordings.trajectories.trajectory import Trajectory

# To be judged on, this share at the end of each recording is left out of a fit.
HELD_BACK_SHARE = 0.25


@dataclass(frozen=True)
class Walk:
    name: str
    frames: list[Frame]
    reference: Trajectory | None = None
    offsets: ReferenceOffsets = field(default_factory=ReferenceOffsets)
    """What is still to be taken out of the reference."""
    distance: float | None = None
    """By tape, in metres: from where the base began to where it ended."""

    def split(self) -> tuple["Walk", "Walk"]:
        """The part to fit on, and the part held back. They share out the walking, not the time."""
        moving = np.cumsum([np.linalg.norm(frame.joint_velocities) > MOVING_LEG for frame in self.frames])
        cut = int(np.searchsorted(moving, (1.0 - HELD_BACK_SHARE) * moving[-1]))
        first, last = self.frames[: max(cut, 1)], self.frames[cut:]
        return replace(self, frames=first, distance=None), replace(self, frames=last, distance=None)


class Run(NamedTuple):
    path: Trajectory
    calibration: Calibration
    """At the end."""
    drift: LagDrift | None
    leg_misfits: Array
    """Of the frames in which the robot moved on its feet, in m/s."""
    stride_fit: float


@dataclass(frozen=True)
class Runner:
    robot: Robot
    model: Path | None = None

    def run(
        self,
        walk: Walk,
        start: Calibration | None,
        on_update: Callable[[Update], None] | None = None,
        needs_efforts: bool = False,
    ) -> Run:
        estimator = FocusEstimator(self.robot, self.model, start, on_update, needs_efforts)
        trend, poses, misfits = LagTrend(), [], []
        for estimate in map(estimator.step, walk.frames):
            poses.append((estimate.stamp_ns, estimate.position, estimate.orientation_xyzw))
            trend.add(estimate.stamp_ns, float(estimator.calibration.joint_lag), estimate.legs_move)
            if estimate.legs_move and not estimate.support.is_lacking:
                misfits.append(estimate.leg_misfit)
        path = Trajectory(*map(np.array, zip(*poses, strict=True)))
        return Run(path, estimator.calibration, trend.drift(), np.array(misfits), estimator.stride_fit)
