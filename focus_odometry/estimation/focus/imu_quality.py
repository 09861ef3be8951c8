"""What the IMU's own samples show of its noise, and of a low-pass filter that delays it."""

import math

from focus_odometry.estimation.framing.frame import FRAME_PERIOD, IMU_GAP, Frame

# A sensor's noise is a multiple of the roughness that this share of frames stays under; the rest is real motion.
QUIET_SHARE, QUIET_GAIN, TRACKING_STEP = 0.05, 1.35, 0.1
LEAST_ROUGHNESS = 1e-4
# The turn rate that may pass unseen in a gap, in rad/s.
GAP_ANGULAR_NOISE = 0.5
# Footfalls have sharp edges. Where the roughness that they add is under the first share of their size, a filter has
# taken the edges off, and from the second it has not.
FILTERED, UNFILTERED = 0.14, 0.28
# A second difference grows with the square of the sample period over the filter's time. So the delay is about this
# many periods over the root of that share, up to the second, in seconds.
DELAY_PERIODS, LONGEST_DELAY = 0.85, 0.012
# Sizes are averaged over so many frames with a footfall, in which the acceleration bends by this, in m/s^2.
FOOTFALL_FRAMES, FOOTFALL = 100, 0.5


class ImuQuality:
    def __init__(self) -> None:
        self.angular_noise = GAP_ANGULAR_NOISE
        self.delay = 0.0
        self._quiet_rotation = self._quiet_acceleration = 0.0
        self._before = self._earlier = [0.0, 0.0, 0.0]
        self._edges = self._sizes = 0.0

    def step(self, frame: Frame) -> None:
        if frame.longest_imu_gap > IMU_GAP or frame.clipped[1]:
            self.angular_noise = GAP_ANGULAR_NOISE
            return
        self._quiet_rotation = _follow_quiet(self._quiet_rotation, frame.rotation_roughness)
        self._quiet_acceleration = _follow_quiet(self._quiet_acceleration, frame.acceleration_roughness)
        # A slow gyro misses real motion between its samples.
        missed = frame.rotation_roughness * frame.longest_imu_gap / FRAME_PERIOD
        self.angular_noise = math.hypot(QUIET_GAIN * self._quiet_rotation, missed)

        now = frame.velocity_delta.tolist()
        # As the roughness, but from frame to frame.
        size = math.hypot(*(a - 2.0 * b + c for a, b, c in zip(now, self._before, self._earlier, strict=True)))
        size /= math.sqrt(18.0) * FRAME_PERIOD
        has_past, self._earlier, self._before = any(self._earlier), self._before, now
        if has_past and size > FOOTFALL:
            edges = frame.acceleration_roughness**2 - (QUIET_GAIN * self._quiet_acceleration) ** 2
            self._edges += (edges - self._edges) / FOOTFALL_FRAMES
            self._sizes += (size * size - self._sizes) / FOOTFALL_FRAMES
            share = math.sqrt(max(self._edges, 0.0) / self._sizes)
            delay = min(DELAY_PERIODS * frame.longest_imu_gap / math.sqrt(share + 1e-9), LONGEST_DELAY)
            self.delay = delay * min(max((UNFILTERED - share) / (UNFILTERED - FILTERED), 0.0), 1.0)


def _follow_quiet(quiet: float, roughness: float) -> float:
    roughness = max(roughness, LEAST_ROUGHNESS)
    return (quiet or roughness) * math.exp(TRACKING_STEP * (QUIET_SHARE - (roughness < quiet)))
