"""The error that the filters expect of the next metre and the next minute."""

import math
from dataclasses import dataclass

import numpy as np

from focus_odometry.estimation.expected_error import Cause, ExpectedError
from focus_odometry.estimation.focus.stretches import PERIOD, Stretch
from focus_odometry.estimation.focus.strides import Strides, effects
from focus_odometry.estimation.focus.track import TrackSettings

MINUTE = 60.0


@dataclass(frozen=True)
class ForecastSettings:
    """In SI units."""

    memory: float = 4.0
    """The motion and the noise of this long stand for what is to come."""
    slowest_walk: float = 0.5
    """A robot that goes slower than this, or stands, is taken to walk its next metre at this speed."""


class Forecast:
    """It carries the terms of `Track`'s covariance forward, along a straight line."""

    def __init__(self, settings: ForecastSettings, track: TrackSettings) -> None:
        self._settings, self._track = settings, track
        self._velocity, self._means, self._missed = 0j, np.zeros(3), 0.0

    def step(self, stretch: Stretch, strides: Strides, missed: float, turn_rate_sigma: float) -> ExpectedError:
        """`missed` is the variance that missed motion has added to the position since the start."""
        share = PERIOD / self._settings.memory
        own = stretch.way * stretch.forward.conjugate() / PERIOD
        self._velocity += share * (own - self._velocity)
        news = stretch.stepping, stretch.stepping * stretch.drift, (missed - self._missed) / PERIOD
        self._means += share * (news - self._means)
        self._missed, speed, stepping = missed, abs(self._velocity), self._means.item(0)

        seconds = 1.0 / max(speed, self._settings.slowest_walk)
        metre = self._variances(stretch, strides, self._velocity / speed if speed else 1.0, seconds, 1.0)
        minute = self._variances(stretch, strides, self._velocity * MINUTE, MINUTE, stepping)
        veering = 0.5 * turn_rate_sigma * speed * MINUTE**2
        return ExpectedError(
            math.sqrt(sum(metre.values())),
            math.sqrt(sum(minute.values()) + veering**2),
            max(metre, key=metre.__getitem__),
            turn_rate_sigma * stepping,
        )

    def _variances(
        self, stretch: Stretch, strides: Strides, way: complex, seconds: float, stepping: float
    ) -> dict[Cause, float]:
        """Of a way in the robot's axes, which takes so many seconds, and in whose share `stepping` the legs step."""
        _, drift, missed_rate = self._means.tolist()
        shown = np.array(effects(way, 1.0, stepping * seconds))
        return {
            Cause.STRIDES: float(shown.dot(strides.error_covariance).dot(shown.conjugate()).real),
            Cause.FOOTING: 2.0 * drift**2 * min(self._track.drift_time, seconds) * seconds,
            Cause.GROUND: (math.hypot(*strides.ground_velocity.tolist()) * seconds) ** 2,
            Cause.SUPPORT: (stretch.carried * math.hypot(*self._track.carried_speeds) * seconds) ** 2,
            Cause.SAMPLES: 2.0 * missed_rate * seconds,
        }
