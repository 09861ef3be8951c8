"""IMU samples made finite, SI and REP-145, in the axes of imu_frame."""

import math

import numpy as np

from focus_odometry.estimation.conventions import DEGREES_PER_RADIAN, STANDARD_GRAVITY, orientation_map
from focus_odometry.estimation.frame import GRAVITY
from focus_odometry.estimation.intake.readings import LAPSES, LARGEST_VALUE, Drop, Row
from focus_odometry.estimation.quaternions import inverse, rotate
from focus_odometry.estimation.samples import ImuSample, Quaternion
from focus_odometry.parameters import Parameters

SHORTEST_QUATERNION = 1e-6
ALL_ZERO = "all zero"
NO_ORIENTATION = "no orientation"
FIELDS = ("linear_acceleration", "angular_velocity")


class ImuUnits:
    def __init__(self, parameters: Parameters, drop: Drop) -> None:
        self.topic, self._drop = parameters.imu_topic, drop
        self._force_scale = STANDARD_GRAVITY if parameters.acceleration_unit == "g" else 1.0
        self._rate_scale = 1.0 / DEGREES_PER_RADIAN if parameters.angular_velocity_unit == "deg/s" else 1.0
        self._yz_sign = -1.0 if parameters.imu_axes == "frd" else 1.0
        self._adds_gravity = self._is_awake = not parameters.acceleration_includes_gravity
        self._is_in_world = parameters.acceleration_axes == "world"
        self._needs_orientation = self._adds_gravity or self._is_in_world
        is_unscaled = self._force_scale == self._rate_scale == self._yz_sign == 1.0
        self._is_standard = is_unscaled and not self._needs_orientation
        self._uses_orientation, self._lapses = parameters.use_orientation, LAPSES
        to_enu = orientation_map(parameters.orientation_order, parameters.orientation_convention, parameters.imu_axes)
        self._to_enu = None if np.array_equal(to_enu, np.eye(4)) else to_enu

    def rows(self, sample: ImuSample, x: int, received_ns: int) -> list[Row]:
        """None or one."""
        _, force, rate, reported = sample
        if not (type(force) is type(rate) is tuple and type(rate[0]) is float):
            # The caller may fill its arrays again.
            force, rate = tuple(map(float, force)), tuple(map(float, rate))  # type: ignore[assignment]
        size = math.hypot(*force, *rate)
        if not size < LARGEST_VALUE:
            absent = [name for name, values in zip(FIELDS, (force, rate), strict=True) if all(map(math.isnan, values))]
            return self._dropped(f"no {absent[0]}" if absent else "not finite")
        # Many drivers send zeros until the sensor is ready.
        if not (size or self._is_awake):
            return self._dropped(ALL_ZERO)
        self._is_awake = True
        orientation = self._orientation(reported) if reported is not None and self._uses_orientation else None
        self._lapses = 0 if orientation else self._lapses + 1
        if not orientation and (self._lapses <= LAPSES or self._needs_orientation):
            return self._dropped(NO_ORIENTATION)
        if not self._is_standard:
            (ax, ay, az), (wx, wy, wz), sign = force, rate, self._yz_sign
            up = rotate(inverse(orientation), (0.0, 0.0, GRAVITY)) if orientation and self._adds_gravity else (0, 0, 0)
            scale, rate_scale = self._force_scale, self._rate_scale
            if orientation and self._is_in_world:
                ax, ay, az = rotate(inverse(orientation), force)
                ay, az = ay * sign, az * sign
            force = ax * scale + up[0], ay * scale * sign + up[1], az * scale * sign + up[2]
            rate = wx * rate_scale, wy * rate_scale * sign, wz * rate_scale * sign
        is_same = type(sample[0]) is int and force is sample[1] and orientation is reported
        return [(x, received_ns, sample if is_same else ImuSample(x, force, rate, orientation))]

    def why_unusable(self, cause: str) -> tuple[str, dict[str, str]] | None:
        """The text for a cause of dropped samples, and the settings that continue it."""
        if cause == NO_ORIENTATION:
            setting = "acceleration_axes is world" if self._is_in_world else "acceleration_includes_gravity is false"
            text = f"{setting}, which needs an orientation, but '{self.topic}' gives no orientation."
            return f"{text} Publish the raw acceleration, or an orientation and", {"use_orientation": "true"}
        if cause == ALL_ZERO:
            text = f"'{self.topic}' reads exactly zero. Start the sensor or, if its driver removes gravity,"
            return text, {"acceleration_includes_gravity": "false"}
        if (field := cause.removeprefix("no ")) in FIELDS:
            text = f"'{self.topic}' carries no {field}: it is NaN, or {field}_covariance[0] is -1."
            return f"{text} Set imu_topic to the IMU's raw data, or have its driver publish that field.", {}
        return None

    def _dropped(self, cause: str) -> list[Row]:
        self._drop(cause, 1)
        return []

    def _orientation(self, reported: Quaternion) -> Quaternion | None:
        length = math.hypot(*reported)
        if not SHORTEST_QUATERNION < length < LARGEST_VALUE:
            return None
        is_plain = type(reported) is tuple and type(reported[0]) is float
        if is_plain and self._to_enu is None and abs(length - 1.0) < SHORTEST_QUATERNION:
            return reported
        x, y, z, w = map(float, reported if self._to_enu is None else self._to_enu.dot(reported))
        return x / length, y / length, z / length, w / length
