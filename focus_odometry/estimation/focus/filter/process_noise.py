"""How far the soles, and all else that the IMU does not see, may move in a frame."""

import math

import numpy as np

from focus_odometry.estimation.focus.filter import state as block
from focus_odometry.estimation.focus.filter.propagation import ProcessNoise
from focus_odometry.estimation.focus.filter.state import State
from focus_odometry.estimation.focus.motion import Motion, imu_noise
from focus_odometry.estimation.focus.network import ContactPrediction
from focus_odometry.estimation.focus.stationary import StationaryDetector
from focus_odometry.estimation.focus.support import SupportDetector
from focus_odometry.estimation.framing.frame import Frame

# The shares of the way by which a sound robot's steps err along, across and above it, step after step.
STRIDE_ERRORS = (0.0015, 0.002, 0.003)
# They err further by this share for each radian by which the scatter of the self-calibration exceeds a sound one.
STRIDE_ERROR_PER_RADIAN, SOUND_TURN_SCATTER = 1.2, 3e-3
# A moving robot twists its legs. So the soles' yaw noises have a floor (rad), and a factor that rises with the
# recent top speed over that of a robot at rest, in m/s.
LEAST_YAW_SLIP = 3e-5
RESTING_YAW_SLIP, MOVING_YAW_SLIP = 0.7, 12.0
RESTING_SPEED, SPEED_MEMORY = 0.01, 0.9
# The lag's random walk follows clocks that drift apart. It is larger at first, and fades with each frame that shows
# the lag, since a lag that is far off looks smaller than it is.
FIRST_LAG_WALK, LAG_WALK_FADING, LAG_WALK = 3e-3, 0.996, 2e-4
SOLE_GAIN, IMU_GAIN = 1.0, 1.0


class ProcessModel:
    def __init__(self) -> None:
        self.stride_errors = STRIDE_ERRORS
        self._top_speed = 0.0
        self.loosen_lag()

    def loosen_lag(self) -> None:
        self._lag_walk = FIRST_LAG_WALK

    def judge_strides(self, state: State, turn_scatter: float) -> None:
        """Legs that still seem to turn their planted soles also misjudge their strides."""
        worn = STRIDE_ERROR_PER_RADIAN * max(turn_scatter - SOUND_TURN_SCATTER, 0.0)
        along, across, above = (math.hypot(sound, worn) for sound in STRIDE_ERRORS)
        self.stride_errors = along, across, above
        state.variances[block.STRIDE] = np.maximum(state.variances[block.STRIDE], np.square(self.stride_errors) / 2.0)

    def noise(
        self,
        state: State,
        frame: Frame,
        motion: Motion,
        contact: ContactPrediction,
        support: SupportDetector,
        stationary: StationaryDetector,
        yaw_slip: float,
        shows_lag: bool,
    ) -> ProcessNoise:
        (left_side, left_up, left_yaw), (right_side, right_up, right_yaw) = contact.noises.tolist()
        self._top_speed = max(math.hypot(*state.velocity.tolist()), SPEED_MEMORY * self._top_speed)
        factor = min(RESTING_YAW_SLIP + (self._top_speed / RESTING_SPEED) ** 2, MOVING_YAW_SLIP)
        yaws = factor * (left_yaw + LEAST_YAW_SLIP), factor * (right_yaw + LEAST_YAW_SLIP)
        soles = left_side, left_side, left_up, right_side, right_side, right_up
        if shows_lag:
            self._lag_walk = max(self._lag_walk * LAG_WALK_FADING, LAG_WALK)
        velocity_noise, rotation_noise = imu_noise(frame)
        return ProcessNoise(
            IMU_GAIN * contact.imu_gain * velocity_noise,
            rotation_noise,
            # The pivot stays put, so a rolling sole's origin moves around it.
            -(motion.foot_rotation_steps @ contact.pivots[:, :, None])[:, :, 0],
            [(SOLE_GAIN * each) ** 2 for each in soles] + [each * each for each in yaws],
            support.slip_speed,
            support.slip_time,
            self.stride_errors,
            yaw_slip,
            factor < MOVING_YAW_SLIP or stationary.both_are_still,
            shows_lag * self._lag_walk,
        )
