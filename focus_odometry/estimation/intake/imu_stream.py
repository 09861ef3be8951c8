"""IMU samples made finite, SI and REP-145, in the axes of imu_frame."""

import math

import numpy as np

from focus_odometry.estimation.conventions import DEGREES_PER_RADIAN, STANDARD_GRAVITY, orientation_map
from focus_odometry.estimation.event_log import EventLog
from focus_odometry.estimation.frame import GRAVITY
from focus_odometry.estimation.intake.readings import LARGEST_VALUE
from focus_odometry.estimation.intake.spikes import imu_leap
from focus_odometry.estimation.intake.stamps import Stamps
from focus_odometry.estimation.intake.stream import Stream
from focus_odometry.estimation.samples import ImuSample, Quaternion
from focus_odometry.estimation.status import Fault
from focus_odometry.parameters import Parameters

SHORTEST_QUATERNION = 1e-6
# So many samples without an orientation are faults; after that the IMU has stopped giving one.
ORIENTATION_LAPSES = 3
ALL_ZERO = "all zero"
NO_ORIENTATION = "no orientation"
FIELDS = ("linear_acceleration", "angular_velocity")


class ImuStream(Stream[ImuSample, ImuSample]):
    def __init__(self, parameters: Parameters, events: EventLog) -> None:
        stamps = Stamps[ImuSample](parameters.imu_topic, events, 0, parameters.stamp_source == "receive")
        super().__init__("imu", parameters.imu_topic, events, stamps, imu_leap)
        self._acceleration_scale = STANDARD_GRAVITY if parameters.acceleration_unit == "g" else 1.0
        self._rate_scale = 1.0 / DEGREES_PER_RADIAN if parameters.angular_velocity_unit == "deg/s" else 1.0
        self._yz_sign = -1.0 if parameters.imu_axes == "frd" else 1.0
        self._adds_gravity = not parameters.acceleration_includes_gravity
        self._needs_conversion = self._adds_gravity or (self._acceleration_scale, self._rate_scale, self._yz_sign) != (
            1.0,
            1.0,
            1.0,
        )
        self._uses_orientation = parameters.use_orientation
        to_enu = orientation_map(parameters.orientation_order, parameters.orientation_convention, parameters.imu_axes)
        self._to_enu = None if np.array_equal(to_enu, np.eye(4)) else to_enu
        self._lapses = ORIENTATION_LAPSES
        self._is_awake = self._adds_gravity

    def _readings(self, sample: ImuSample, received_ns: int) -> list[ImuSample]:
        stamp_ns, acceleration, rate, reported = sample
        if not (
            type(stamp_ns) is int
            and type(acceleration) is type(rate) is tuple
            and type(rate[0]) is float
            and (reported is None or type(reported) is tuple)
        ):
            stamp_ns, acceleration, rate, reported = sample = _plain(sample)
        size = math.hypot(*acceleration, *rate)
        if not size < LARGEST_VALUE:
            absent = [
                name for name, values in zip(FIELDS, (acceleration, rate), strict=True) if all(map(math.isnan, values))
            ]
            self._drop(f"no {absent[0]}" if absent else "not finite")
            return []
        # Many drivers send zeros until the sensor is ready.
        if not (size or self._is_awake):
            self._drop(ALL_ZERO)
            return []
        self._is_awake = True
        orientation = self._orientation(reported) if reported is not None and self._uses_orientation else None
        if orientation is not None:
            self._lapses = 0
        elif self._lapses < ORIENTATION_LAPSES or self._adds_gravity:
            self._lapses += 1
            self._drop(NO_ORIENTATION)
            return []
        if self._needs_conversion:
            sample = self._converted(sample, orientation)
        elif orientation is not reported:
            sample = ImuSample(stamp_ns, acceleration, rate, orientation)
        return self.stamps.add(sample, received_ns)

    def _orientation(self, reported: Quaternion) -> Quaternion | None:
        length = math.hypot(*reported)
        if not SHORTEST_QUATERNION < length < LARGEST_VALUE:
            return None
        if self._to_enu is None and abs(length - 1.0) < SHORTEST_QUATERNION:
            return reported
        x, y, z, w = reported if self._to_enu is None else self._to_enu.dot(reported).tolist()
        return x / length, y / length, z / length, w / length

    def _converted(self, sample: ImuSample, orientation: Quaternion | None) -> ImuSample:
        (ax, ay, az), (wx, wy, wz) = sample.acceleration, sample.angular_velocity
        scale, rate_scale, sign = self._acceleration_scale, self._rate_scale, self._yz_sign
        ax, ay, az = ax * scale, ay * scale * sign, az * scale * sign
        if self._adds_gravity and orientation is not None:
            # The last row of the rotation matrix is the world's up in the IMU's axes.
            x, y, z, w = orientation
            ax += GRAVITY * 2.0 * (x * z - w * y)
            ay += GRAVITY * 2.0 * (y * z + w * x)
            az += GRAVITY * (1.0 - 2.0 * (x * x + y * y))
        rate = (wx * rate_scale, wy * rate_scale * sign, wz * rate_scale * sign)
        return ImuSample(sample.stamp_ns, (ax, ay, az), rate, orientation)

    def _why_unusable(self) -> Fault:
        if self._last_drop == NO_ORIENTATION:
            return self._unusable(
                f"acceleration_includes_gravity is false, but '{self.topic}' gives no orientation to put gravity "
                "back with. Publish the raw acceleration, or an orientation and",
                use_orientation="true",
            )
        if self._last_drop == ALL_ZERO:
            return self._unusable(
                f"'{self.topic}' reads exactly zero. Start the sensor or, if its driver removes gravity,",
                acceleration_includes_gravity="false",
            )
        if (field := self._last_drop.removeprefix("no ")) in FIELDS:
            return self._unusable(
                f"'{self.topic}' carries no {field}: it is NaN, or {field}_covariance[0] is -1. Set imu_topic to the "
                "IMU's raw data, or have its driver publish that field."
            )
        return super()._why_unusable()


def _plain(sample: ImuSample) -> ImuSample:
    """A copy in Python's own numbers, since the caller's arrays or lists may be filled again."""
    acceleration, rate, orientation = (None if values is None else tuple(map(float, values)) for values in sample[1:])
    return ImuSample(int(sample.stamp_ns), acceleration, rate, orientation)  # type: ignore[arg-type]
