"""How well a stretch of frames fits the one thing that every gait shares: some foot is at rest in the world.

It needs no filter, no network and no initial state, so it can be tried on readings that a hypothesis has changed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.frame import FRAME_PERIOD, GRAVITY, Frame
from focus_odometry.estimation.kinematics.foot_forces import upward_forces
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.rotations import from_rotation_vectors, to_rotation_vector

# Motion is compared over spans of 80 ms: long beside encoder noise, short beside a runner's stance.
SPAN_FRAMES = 4
# A sole's twist (m/s, then rad/s) below this is noise, and counts as rest.
TWIST_NOISE = np.array((0.01, 0.01, 0.01, 0.02, 0.02, 0.02))
# A sole that slides spoils the pose, while one that turns may only roll over its heel or toe.
AXIS_WEIGHTS = np.array((4, 4, 4, 2, 2, 2)) / 3
# In metres above the other sole. The first guess at the stance foot fades over this height.
STANCE_HEIGHT = 0.01
REWEIGHTINGS = 4
SIGN_FRAMES = 23
"""One frame in so many shows the sign of the efforts."""


@dataclass(frozen=True)
class ImuTrack:
    """One row for each frame. See `Frame` for the deltas; a turn is a rotation vector."""

    turns: Array
    velocity_deltas: Array
    position_deltas: Array
    period: float = FRAME_PERIOD

    @classmethod
    def of(cls, frames: Sequence[Frame]) -> "ImuTrack":
        rows = [(to_rotation_vector(each.rotation_delta), each.velocity_delta, each.position_delta) for each in frames]
        return cls(*np.array(rows).swapaxes(0, 1))

    @cached_property
    def attitudes(self) -> Array:
        """At each frame's end, in the first frame's axes."""
        attitudes = from_rotation_vectors(np.vstack((np.zeros(3), self.turns[1:])))
        # A prefix product by doubling: seven products of stacks in place of 125 single ones.
        for shift in 2 ** np.arange(len(attitudes).bit_length()):
            attitudes[shift:] = attitudes[:-shift] @ attitudes[shift:]
        return attitudes

    @property
    def mean_force(self) -> Array:
        """In the first frame's axes."""
        return np.asarray(_turned(self.attitudes[:-1], self.velocity_deltas[1:]).mean(axis=0) / self.period)

    @cached_property
    def reckoned(self) -> tuple[Array, Array, Array]:
        """In the first frame's axes, with gravity left in: attitudes at the spans' ends, their mean velocities, up."""
        attitudes = self.attitudes
        gains, steps = (_turned(attitudes[:-1], each[1:]) for each in (self.velocity_deltas, self.position_deltas))
        velocities = np.cumsum(gains, axis=0) - gains + steps / self.period
        count = len(velocities) // SPAN_FRAMES
        means = velocities[: count * SPAN_FRAMES].reshape(count, SPAN_FRAMES, 3).mean(axis=1)
        return attitudes[::SPAN_FRAMES], means, velocities[-1] / (np.linalg.norm(velocities[-1]) + 1e-12)


@dataclass(frozen=True)
class LegTrack:
    robot: Robot
    joint_positions: Array
    """One row for each frame."""
    joint_loads: Array
    """The efforts over the robot's weight, in metres; zero where there are none."""
    lag: float = 0.0
    """By how many seconds the joints' stamps are ahead of the IMU's."""
    compliance: float = 0.0
    """How far every joint gives way to its load, in rad/m."""

    @classmethod
    def of(cls, frames: Sequence[Frame], robot: Robot) -> "LegTrack":
        positions = np.array([frame.joint_positions for frame in frames])
        efforts = [frame.joint_efforts for frame in frames]
        if not robot.mass or any(each is None for each in efforts):
            return cls(robot, positions, 0 * positions)
        loads = np.array(efforts) / (robot.mass * GRAVITY)
        # A driver may report the efforts with either sign. Legs bend as those that bear the robot say.
        some = zip(positions[::SIGN_FRAMES], loads[::SIGN_FRAMES], strict=True)
        lift = sum(upward_forces(robot, *each, robot.upright_axes.T).sum() for each in some)
        return cls(robot, positions, np.copysign(1.0, lift) * loads)

    @cached_property
    def soles(self) -> tuple[Array, Array, Array]:
        """Positions and rotations seen from the IMU at the spans' ends, and which spans the lag leaves known."""
        angles, last = self.joint_positions - self.compliance * self.joint_loads, len(self.joint_positions) - 1
        rows = np.arange(0, last + 1, SPAN_FRAMES) + self.lag / FRAME_PERIOD
        is_known = (rows >= 0) & (rows <= last)
        before = rows.clip(0, last - 1).astype(int)
        angles = angles[before] + (rows - before).clip(0, 1)[:, None] * (angles[before + 1] - angles[before])
        poses = [self.robot.poses(each) for each in angles]
        positions, rotations = [each.foot_positions for each in poses], [each.foot_rotations for each in poses]
        return np.array(positions), np.array(rotations), is_known[1:] & is_known[:-1]


@dataclass(frozen=True)
class StanceFit:
    imu: ImuTrack
    legs: LegTrack

    @classmethod
    def of(cls, frames: Sequence[Frame], robot: Robot) -> "StanceFit":
        """The frames must follow each other without a gap."""
        return cls(ImuTrack.of(frames), LegTrack.of(frames, robot))

    def with_legs(self, **changes: Any) -> "StanceFit":
        return StanceFit(self.imu, replace(self.legs, **changes))

    def rigid(self) -> "StanceFit":
        """The null hypothesis: the legs explain nothing of the body's motion, as when it hangs or is carried."""
        positions = self.legs.joint_positions
        return self.with_legs(joint_positions=0 * positions + positions.mean(axis=0), lag=0.0, compliance=0.0)

    @cached_property
    def twists(self) -> Array:
        """Spans x feet x 6: each sole's twist in the world, in its own axes.

        The IMU gives its velocity but for the first one, gravity and the gyro's drift, which add a parabola in time.
        That is fitted to the stiller foot by iteratively reweighted least squares.
        """
        (attitudes, velocities, up), (positions, rotations, is_known) = self.imu.reckoned, self.legs.soles
        seconds = SPAN_FRAMES * self.imu.period
        offsets, axes = _turned(attitudes[:, None], positions), attitudes[:, None] @ rotations
        to_sole = axes[:-1].swapaxes(-1, -2)
        steps = to_sole @ axes[1:]
        spins = (steps[..., (2, 0, 1), (1, 2, 0)] - steps[..., (1, 2, 0), (2, 0, 1)]) / (2 * seconds)
        slides = (offsets[1:] - offsets[:-1]) / seconds + velocities[:, None]

        heights = (offsets[1:] + offsets[:-1]) @ up / 2
        spin_squares = (spins * spins).sum(axis=-1) + TWIST_NOISE[3] ** 2
        weights = 1.0 / (spin_squares * (1.0 + ((heights - heights.min(axis=1)[:, None]) / STANCE_HEIGHT) ** 2))
        basis = np.vander(np.linspace(-1.0, 1.0, len(slides)), 3)
        for _ in range(REWEIGHTINGS):
            weights = np.sqrt(weights) * is_known[:, None]
            normal = basis.T @ (basis * weights.sum(axis=1)[:, None])
            parabola = basis @ np.linalg.solve(normal, basis.T @ (weights[..., None] * slides).sum(axis=1))
            left = slides - parabola[:, None]
            weights = 1.0 / (spin_squares * ((left * left).sum(axis=-1) + TWIST_NOISE[0] ** 2) ** 2)
        return np.concatenate([_turned(to_sole, left), spins], axis=-1)

    @cached_property
    def axis_costs(self) -> Array:
        """The log of the stiller sole's twist in units of the noise, on average over the spans: six numbers.

        It is a heavy-tailed negative log-likelihood, so flight, slip and a rolling foot do not swamp the rest.
        """
        # In the frames' own time, or a slower clock would always seem to fit better.
        twists = self.twists[self.legs.soles[2]] * (self.imu.period / FRAME_PERIOD)
        costs = np.log1p((twists / TWIST_NOISE) ** 2) * (AXIS_WEIGHTS / 2)
        return np.asarray(costs[np.arange(len(costs)), costs.sum(axis=-1).argmin(axis=-1)].mean(axis=0))

    @cached_property
    def cost(self) -> float:
        """0 for exact sensors; simulated walks give 2 to 5, and 7 to 13 on worn robots or in dances."""
        return float(self.axis_costs.sum())

    @property
    def sole_speed(self) -> float:
        """The stiller sole's median speed in the world, in m/s."""
        return float(np.median(np.linalg.norm(self.twists[..., :3], axis=-1).min(axis=1)))

    @property
    def leg_load(self) -> float:
        """The efforts that the legs keep up three quarters of the time, over the robot's weight times their reach."""
        loads = np.linalg.norm(self.legs.joint_loads[:, self.legs.robot.leg_joints.any(axis=0)], axis=1)
        soles = self.legs.robot.poses(0 * self.legs.joint_positions[0]).foot_positions
        return float(np.percentile(loads, 25) / np.linalg.norm(soles[0]))


def _turned(rotations: Array, vectors: Array) -> Array:
    return np.asarray((rotations @ vectors[..., None])[..., 0])
