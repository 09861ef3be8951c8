"""After Pronto's biped leg odometry (Camurri et al., 2020), with loads from the joint torques for its force sensors.

One primary foot is taken to stand still, which gives the EKF a velocity. That is ignored just after a foot strikes,
and counts less just after one breaks contact.
"""

from dataclasses import astuple, dataclass

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.frame import FRAME_PERIOD
from focus_odometry.estimation.paper.baselines import LoadGate
from focus_odometry.estimation.paper.inputs import PaperInputs
from focus_odometry.lab.baselines.invariant_filter import InvariantFilter, as_variants

# Pronto's biped never leaves the ground. Ours is in flight when both feet together bear less of its weight than this.
FLIGHT_LOAD = 0.3
# In m/s: a measurement with this standard deviation changes nothing.
IGNORED = 1e4


@dataclass(frozen=True)
class ProntoNoise:
    """One value, or one for each variant. `InvariantFilter` defines the first two."""

    gyro: float | Array
    imu_gain: float | Array
    leg_velocity: float | Array
    """In m/s."""
    break_gain: float | Array
    """A factor on it after a foot breaks contact,"""
    break_time: float | Array
    """for this many seconds."""
    strike_time: float | Array
    """Seconds without measurements after a foot strikes."""


class PrimaryFoot:
    """The foot that was loaded last, until it is unloaded. Arrays end in an axis of variants."""

    def __init__(self, gate: LoadGate, variants: int) -> None:
        self._gate = gate
        self._contacts: Array = np.ones((2, variants), dtype=bool)
        self.foot = np.zeros(variants, dtype=int)
        self.since_strike, self.since_break = np.full((2, variants), np.inf)

    def step(self, loads: Array) -> None:
        contacts = self._gate.contacts(loads[:, None], self._contacts)
        strikes, breaks = contacts & ~self._contacts, self._contacts & ~contacts
        self._contacts = contacts
        if strikes.any() or breaks.any():
            self.foot = np.select([*strikes, *breaks], [0, 1, 1, 0], self.foot)
            self.since_strike[strikes.any(axis=0)] = self.since_break[breaks.any(axis=0)] = 0.0
        self.since_strike += FRAME_PERIOD
        self.since_break += FRAME_PERIOD


def pronto_poses(inputs: list[PaperInputs], loads: Array, noise: ProntoNoise, gate: LoadGate) -> tuple[Array, Array]:
    """The IMU's positions and rotations, variants x frames x ... `loads` are shares of the weight, frames x 2."""
    gyro, imu_gain, leg_velocity, break_gain, break_time, strike_time = as_variants(*astuple(noise))
    ekf, primary = InvariantFilter(inputs[0], np.empty((0, 3)), gyro, imu_gain), PrimaryFoot(gate, len(gyro))
    positions, rotations = [ekf.position], [ekf.rotation]
    for before, now, load in zip(inputs, inputs[1:], loads[1:], strict=False):
        primary.step(load)
        offset_before = ekf.rotation @ before.poses.foot_positions[primary.foot, :, None]
        ekf.predict(now)
        if load.sum() > FLIGHT_LOAD:
            step = offset_before - ekf.rotation @ now.poses.foot_positions[primary.foot, :, None]
            deviation = leg_velocity * np.where(primary.since_break < break_time, break_gain, 1.0)
            ekf.observe_step(step[..., 0], np.where(primary.since_strike < strike_time, IGNORED, deviation) ** 2)
        positions.append(ekf.position)
        rotations.append(ekf.rotation)
    return np.stack(positions, axis=1), np.stack(rotations, axis=1)
