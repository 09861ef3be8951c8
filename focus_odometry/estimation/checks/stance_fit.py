"""How well a stretch of frames fits the one thing that every gait shares: some foot is at rest in the world.

It needs no filter, no network and no initial state, so it can be tried on readings that a hypothesis has changed.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.checks.window import Window
from focus_odometry.estimation.frame import FRAME_PERIOD, GRAVITY
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.rotations import from_rotation_vectors, sine_vectors, turned

# Motion is compared over spans of 80 ms: long beside encoder noise, short beside a runner's stance.
SPAN_FRAMES = 4
# A sole's twist (m/s, then rad/s) below this is noise, and counts as rest.
TWIST_NOISE = np.array((0.01, 0.01, 0.01, 0.02, 0.02, 0.02))
# A sole that slides spoils the pose, while one that turns may only roll over its heel or toe.
AXIS_WEIGHTS = np.array((4, 4, 4, 2, 2, 2)) / 3
# In metres above the other sole. The first guess at the stance foot fades over this height.
STANCE_HEIGHT = 0.01
REWEIGHTINGS = 4


@dataclass(frozen=True)
class ImuTrack:
    """The readings as the sensors gave them, with one row for each frame."""

    rates: Array
    forces: Array
    """Frames x 2 x 3: the means that give the frame's change of velocity, and its change of position."""
    orientations: Array
    period: float = FRAME_PERIOD

    @cached_property
    def is_loaded(self) -> Array:
        """For each span, whether the robot was out of free fall, where no foot is at rest."""
        sizes = np.linalg.norm(self.forces[1:, 0], axis=1)
        least = sizes[: len(sizes) // SPAN_FRAMES * SPAN_FRAMES].reshape(-1, SPAN_FRAMES).min(axis=1)
        return np.asarray(least >= 0.3 * least.mean())

    @cached_property
    def reckoned(self) -> tuple[Array, Array, Array]:
        """In the first frame's axes, with gravity left in: attitudes at the spans' ends, their mean velocities, up."""
        turns = self.rates[1:] * self.period
        attitudes = from_rotation_vectors(np.vstack((np.zeros(3), turns)))
        # A prefix product by doubling: seven products of stacks in place of 125 single ones.
        for shift in 2 ** np.arange(len(attitudes).bit_length()):
            attitudes[shift:] = attitudes[:-shift] @ attitudes[shift:]
        gains = _turned_in_frame(turns, self.forces[1:]) @ attitudes[:-1].swapaxes(1, 2) * self.period
        velocities = np.cumsum(gains[:, 0], axis=0) - gains[:, 0] + gains[:, 1] / 2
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

    @cached_property
    def soles(self) -> tuple[Array, Array, Array]:
        """Positions and rotations seen from the IMU at the spans' ends, and which spans the lag leaves known."""
        angles, last = self.joint_positions - self.compliance * self.joint_loads, len(self.joint_positions) - 1
        rows = np.arange(0, last + 1, SPAN_FRAMES) + self.lag / FRAME_PERIOD
        is_known = (rows >= 0) & (rows <= last)
        before = rows.clip(0, last - 1).astype(int)
        angles = angles[before] + (rows - before).clip(0, 1)[:, None] * (angles[before + 1] - angles[before])
        return *self.robot.sole_poses(angles), is_known[1:] & is_known[:-1]


@dataclass(frozen=True)
class StanceFit:
    imu: ImuTrack
    legs: LegTrack

    @classmethod
    def of(cls, window: Window) -> "StanceFit":
        """The frames must follow each other without a gap."""
        robot, turns, angles, efforts = window.robot, window.gyro_turns, window.joint_positions, window.joint_efforts
        deltas = np.array([(each.velocity_delta, each.position_delta) for each in window.frames])
        forces = _turned_in_frame(-turns, deltas / ((FRAME_PERIOD,), (FRAME_PERIOD**2 / 2,)))
        loads = efforts / (robot.mass * GRAVITY) if robot.mass and len(efforts) else 0 * angles
        return cls(ImuTrack(turns / FRAME_PERIOD, forces, window.orientations), LegTrack(robot, angles, loads))

    def with_imu(self, **changes: Any) -> "StanceFit":
        return StanceFit(replace(self.imu, **changes), self.legs)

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
        offsets, axes = turned(attitudes[:, None], positions), attitudes[:, None] @ rotations
        to_sole = axes[:-1].swapaxes(-1, -2)
        spins = sine_vectors(to_sole @ axes[1:]) / seconds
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
        return np.concatenate([turned(to_sole, left), spins], axis=-1)

    @cached_property
    def axis_costs(self) -> Array:
        """The log of the stiller sole's twist in units of the noise, on average over the spans: six numbers.

        It is a heavy-tailed negative log-likelihood, so flight, slip and a rolling foot do not swamp the rest.
        """
        # In the frames' own time, or a slower clock would always seem to fit better.
        twists = self.twists[self.legs.soles[2] & self.imu.is_loaded] * (self.imu.period / FRAME_PERIOD)
        costs = np.log1p((twists / TWIST_NOISE) ** 2) * (AXIS_WEIGHTS / 2)
        return np.asarray(costs[np.arange(len(costs)), costs.sum(axis=-1).argmin(axis=-1)].mean(axis=0))

    @cached_property
    def cost(self) -> float:
        """0 for exact sensors; simulated walks give 2 to 5, and 7 to 13 on worn robots or in dances."""
        return float(self.axis_costs.sum())


def _turned_in_frame(turns: Array, forces: Array) -> Array:
    """Into the axes at the frame's start. The two means are centred on a half and on a third of the frame."""
    return turned(from_rotation_vectors((turns[:, None] / ((2,), (3,))).reshape(-1, 3)).reshape(-1, 2, 3, 3), forces)
