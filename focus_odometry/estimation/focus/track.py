"""The published path: the legs' steps, as the three slow filters correct them, and how far it may be off."""

import cmath
import math
from dataclasses import dataclass

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.stretches import PERIOD, Stretch
from focus_odometry.estimation.focus.strides import Strides, effects
from focus_odometry.estimation.frame import FRAME_PERIOD

LEVEL_POSE = np.ix_((0, 1, 5), (0, 1, 5))


@dataclass(frozen=True)
class TrackSettings:
    """In SI units."""

    largest_shift: float = 0.01
    largest_turn: float = 2e-3
    """The most that corrections move the pose in a frame, since `odom` must not jump (REP-105)."""
    drift_time: float = 15.0
    """How long the drift that the network expects keeps its direction."""
    marching_speed: float = 0.4
    """A step errs as much whether it is long or short. So slower steps err as those at this speed do, each alike."""
    missed_time: float = 0.13
    """How long the velocity that an IMU missed, as it clipped, paused or sampled slowly, moves the pose."""
    level_missed_time: float = 0.035
    """The same along the floor, where a planted sole soon corrects it, unless the IMU clipped, as in a jump."""
    carried_speeds: tuple[float, float, float] = (0.4, 0.4, 0.1)
    """The standard deviations of a carried robot's velocity."""
    unseen_speed: float = 1.0
    """The same, over a long gap."""
    first_sigma: float = 1e-3


class Track:
    """Level vectors are x + iy. Errors that last are summed along the path as vectors, and the rest as variances."""

    def __init__(self, position: Array, settings: TrackSettings) -> None:
        self._settings = settings
        self.place, self.height = complex(position.item(0), position.item(1)), position.item(2)
        self.turn = 0.0
        """From the world of the legs' filter to `odom`."""
        self._owed_place, self._owed_height, self.owed_turn = 0j, 0.0, 0.0
        self._effects, self._corrected, self._marched, self._shortening = np.zeros(5, complex), 0j, 0j, 0j
        self._carried_time = 0.0
        self.missed = self._missed_height = 0.0
        """The variance that the IMU's noise has added to x, and to y."""
        self._variances = settings.first_sigma**2 * np.array((1.0, 1.0, 1.0, 0.0, 0.0, 1.0))
        self._covariance = np.diag(self._variances)

    def move(self, way: complex, rise: float, velocity: list[float], turn: float) -> None:
        """By a frame's step. What its velocity does not explain is a correction, and is let out bit by bit."""
        settings, (x, y, z) = self._settings, velocity
        self.turn += min(max(turn - self.turn, -settings.largest_turn), settings.largest_turn)
        to_odom, expected, climb = cmath.rect(1.0, self.turn), FRAME_PERIOD * complex(x, y), FRAME_PERIOD * z
        place, height = self._owed_place + to_odom * (way - expected), self._owed_height + rise - climb
        kept = max(1.0 - settings.largest_shift / (math.hypot(abs(place), height) + 1e-12), 0.0)
        self._owed_place, self._owed_height, self.owed_turn = kept * place, kept * height, turn - self.turn
        self.place += to_odom * expected + (1.0 - kept) * place
        self.height += climb + (1.0 - kept) * height

    def add_imu_noise(self, velocity_sigma: float, has_clipped: bool) -> None:
        """Takes the standard deviation of one frame's change of velocity."""
        settings = self._settings
        self.missed += ((settings.missed_time if has_clipped else settings.level_missed_time) * velocity_sigma) ** 2
        self._missed_height += (settings.missed_time * velocity_sigma) ** 2

    def add_gap(self, seconds: float) -> None:
        gained = np.array((1.0, 1.0, 1.0, 0.0, 0.0, 0.0)) * (self._settings.unseen_speed * seconds) ** 2
        self._variances += gained
        self._covariance = self._covariance + np.diag(gained)

    def add_uncertainty(self, stretch: Stretch, strides: Strides, by_heading: Array) -> None:
        """`by_heading` is the covariance of x, y and the heading that the heading's filter has."""
        settings, to_odom, stepping_time = self._settings, cmath.rect(1.0, self.turn), stretch.stepping * PERIOD
        way, forward = to_odom * stretch.way, to_odom * stretch.forward
        self._effects += effects(way, forward, stepping_time)
        self._corrected += strides.correction(way, forward, stepping_time)
        self._marched += forward * max(settings.marching_speed * stepping_time - abs(way), 0.0)
        # A wrong heading also shortens the way, by half its square. The RMS of that is its variance times 0.87.
        self._shortening += way * min(0.87 * by_heading.item(8), 1.0)
        self._carried_time += stretch.carried * PERIOD
        self._variances[:2] += stretch.drift**2 * settings.drift_time * stepping_time

        # The steps so far were corrected by what was known then, and never by the angle. The rest is known by now.
        late, lasting = self._effects.dot(strides.errors) - self._corrected, np.zeros((5, 6))
        lasting[:2, :2] = (late.real, late.imag), (self._shortening.real, self._shortening.imag)
        # The direction of a ride is not known well, nor is that of a creep.
        ride_x, ride_y, ride_z = strides.ride.tolist()
        level = math.hypot(ride_x, ride_y, abs(self._marched) * math.sqrt(strides.error_covariance.item(0)))
        lasting[2:, :3] = np.diag(
            np.hypot((level, level, ride_z), self._carried_time * np.array(settings.carried_speeds))
        )
        by_errors = np.array((self._effects.real, self._effects.imag))
        covariance = lasting.T.dot(lasting) + np.diag(self._variances)
        covariance[:2, :2] += by_errors.dot(strides.error_covariance).dot(by_errors.T)
        covariance[LEVEL_POSE] += by_heading
        self._covariance = covariance

    def covariance(self, level: float, height: float, tilt: float, turn: float) -> tuple[Array, tuple[float, ...]]:
        """Of the IMU's pose, with these further variances: a matrix that never changes, and what its diagonal lacks."""
        level += abs(self._owed_place) ** 2 + self.missed
        height += self._owed_height**2 + self._missed_height
        return self._covariance, (level, level, height, tilt, tilt, turn + self.owed_turn**2)
