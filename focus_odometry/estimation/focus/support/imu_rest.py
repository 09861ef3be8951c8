"""Whether the IMU has felt nothing at all, so that whatever the legs do, they do not move the body."""

import math

from focus_odometry.estimation.focus.motion import Motion
from focus_odometry.estimation.framing.frame import FRAME_PERIOD, Frame

# In rad/s and m/s^2, of a mean over the first number of frames against one over the second.
TURN_RATE, ACCELERATION = 0.015, 0.03
SHORT_MEAN, LONG_MEAN = 5, 100
# A coarse encoder that flickers moves a sole for fewer frames than the second.
RESTING_FRAMES, MOVING_FRAMES = 25, 5
# Both soles must move faster than this, in m/s, or than the second if they also turn faster than the third, in rad/s.
# A slower squat could hide from the accelerometer, but keeps its soles flat.
SOLE_SPEED, TURNING_SOLE_SPEED, SOLE_TURN_RATE = 0.08, 0.015, 0.03


class ImuRest:
    def __init__(self) -> None:
        self._short = self._long = (0.0, 0.0, 0.0)
        self._frames = self._resting_frames = self._moving_frames = 0
        self.legs_move_alone = False

    def step(self, frame: Frame, motion: Motion) -> None:
        if math.hypot(*frame.angular_velocity.tolist()) > 2.0 * TURN_RATE or not frame.imu_is_whole:
            self._frames = self._resting_frames = self._moving_frames = 0
            self.legs_move_alone = False
            return
        self._frames += 1
        now = (*frame.velocity_delta.tolist(),)
        self._short, self._long = (
            tuple(mean + (value - mean) / min(self._frames, frames) for mean, value in zip(means, now, strict=True))
            for means, frames in ((self._short, SHORT_MEAN), (self._long, LONG_MEAN))
        )
        is_quiet = math.dist(self._short, self._long) < ACCELERATION * FRAME_PERIOD
        self._resting_frames = self._resting_frames + 1 if is_quiet else 0
        soles_move = self._resting_frames >= RESTING_FRAMES and all(
            math.hypot(*step)
            > FRAME_PERIOD * (TURNING_SOLE_SPEED if math.hypot(*turn) > SOLE_TURN_RATE * FRAME_PERIOD else SOLE_SPEED)
            for step, turn in zip(motion.foot_steps.tolist(), motion.foot_rotation_steps[:, 2].tolist(), strict=True)
        )
        self._moving_frames = self._moving_frames + 1 if soles_move else 0
        self.legs_move_alone = self._moving_frames >= MOVING_FRAMES
