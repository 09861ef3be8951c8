"""The published path: the legs' steps, as the three slow filters mend them, and how far it may be off."""

import cmath
import math
from dataclasses import dataclass

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.stretches import PERIOD, Stretch
from focus_odometry.estimation.focus.strides import DELAY, Strides, effects
from focus_odometry.estimation.frame import FRAME_PERIOD


@dataclass(frozen=True)
class TrackSettings:
    """In SI units."""

    largest_shift: float = 0.01
    largest_turn: float = 2e-3
    """The most that corrections move the pose in a frame, since `odom` must not jump (REP-105)."""
    drift_time: float = 15.0
    """How long the drift that the network expects keeps its direction."""
    missed_time: float = 0.13
    """How long the velocity that an IMU missed, as it clipped, paused or sampled slowly, moves the pose."""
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
        self._owed_place, self._owed_height, self._owed_turn = 0j, 0.0, 0.0
        self._effects, self._mended = np.zeros(5, complex), 0j
        self._swing, self._ride, self._carried_time, self.missed = 0j, np.zeros(3), 0.0, 0.0
        self._variances = settings.first_sigma**2 * np.array((1.0, 1.0, 1.0, 0.0, 0.0, 1.0))
        self._covariance = np.diag(self._variances)

    def move(self, way: complex, rise: float, velocity: list[float], turn: float) -> None:
        """By a frame's step. What its velocity does not explain is a correction, and is let out bit by bit."""
        settings, (x, y, z) = self._settings, velocity
        self.turn += min(max(turn - self.turn, -settings.largest_turn), settings.largest_turn)
        to_odom, expected, climb = cmath.rect(1.0, self.turn), FRAME_PERIOD * complex(x, y), FRAME_PERIOD * z
        place, height = self._owed_place + to_odom * (way - expected), self._owed_height + rise - climb
        kept = max(1.0 - settings.largest_shift / (math.hypot(abs(place), height) + 1e-12), 0.0)
        self._owed_place, self._owed_height, self._owed_turn = kept * place, kept * height, turn - self.turn
        self.place += to_odom * expected + (1.0 - kept) * place
        self.height += climb + (1.0 - kept) * height

    def miss(self, speed_noise: float) -> None:
        """That of a frame."""
        self.missed += (self._settings.missed_time * speed_noise) ** 2

    def lose(self, seconds: float) -> None:
        gained = np.array((1.0, 1.0, 1.0, 0.0, 0.0, 0.0)) * (self._settings.unseen_speed * seconds) ** 2
        self._variances += gained
        self._covariance += np.diag(gained)

    def doubt(self, stretch: Stretch, strides: Strides, heading_sigma: float) -> None:
        settings, to_odom = self._settings, cmath.rect(1.0, self.turn)
        (x, y, _), (ground_x, ground_y, ground_z) = stretch.step.tolist(), strides.ground_velocity.tolist()
        way, ground = to_odom * complex(x, y), to_odom * complex(ground_x, ground_y)
        shown = np.array(effects(way, to_odom * stretch.forward, stretch.stepping * PERIOD))
        self._effects += shown
        self._mended += shown.dot(strides.errors)
        self._swing += 1j * way * heading_sigma
        riding = np.array((ground.real, ground.imag, ground_z))
        self._ride += PERIOD * riding
        self._carried_time += stretch.carried * PERIOD
        self._variances[:2] += stretch.drift**2 * settings.drift_time * stretch.stepping * PERIOD

        # The steps before were mended by what was known then, which leaves an error that is known by now.
        late, lasting = self._effects.dot(strides.errors) - self._mended, np.zeros((5, 6))
        lasting[0] = self._swing.real, self._swing.imag, 0.0, 0.0, 0.0, heading_sigma
        lasting[1, :2] = late.real, late.imag
        # The direction of a ride is not known well.
        ride_x, ride_y, ride_z = (self._ride + DELAY * riding).tolist()
        ride, carried = math.hypot(ride_x, ride_y), self._carried_time * np.array(settings.carried_speeds)
        lasting[2:, :3] = np.diag(np.hypot((ride, ride, ride_z), carried))
        by_errors = np.array((self._effects.real, self._effects.imag))
        self._covariance = lasting.T.dot(lasting) + np.diag(self._variances)
        self._covariance[:2, :2] += by_errors.dot(strides.error_covariance).dot(by_errors.T)

    def covariance(self, level: float, height: float, tilt: float, turn: float) -> Array:
        """As `ImuState.pose_covariance`, with these further variances."""
        covariance, level = self._covariance.copy(), level + abs(self._owed_place) ** 2
        level, height = level + self.missed, height + self._owed_height**2 + self.missed
        covariance.ravel()[::7] += level, level, height, tilt, tilt, turn + self._owed_turn**2
        return covariance
