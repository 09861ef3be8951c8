"""How far the soles, and all else that the IMU does not see, may move in a frame."""

import math

import numpy as np

from focus_odometry.estimation.estimate import Support
from focus_odometry.estimation.focus.filter import state as block
from focus_odometry.estimation.focus.filter.propagation import ProcessNoise
from focus_odometry.estimation.focus.filter.state import State
from focus_odometry.estimation.focus.measurements.sole_positions import SolePositions
from focus_odometry.estimation.focus.motion import Motion, imu_noise
from focus_odometry.estimation.focus.network import ContactPrediction
from focus_odometry.estimation.focus.support.detector import SupportDetector
from focus_odometry.estimation.focus.support.moving_ground import MovingGround
from focus_odometry.estimation.framing.frame import FRAME_PERIOD, Frame

# The shares of the way by which a sound robot's steps err along, across and above it, step after step.
STRIDE_ERRORS = (0.002, 0.003, 0.004)
# They err further by this share for each radian by which the scatter of the self-calibration exceeds a sound one.
STRIDE_ERROR_PER_RADIAN, SOUND_TURN_SCATTER = 1.2, 3e-3
# Calibration leaves at least this much of legs that bend.
BENT_STRIDE_ERROR = 0.008
# Nor does it show hips whose zeros turn every step aside, so a worn robot's steps err this many times more across.
WORN_SHARES = (1.0, 1.5, 1.0)
# Most IMUs sum their own gyro for the heading that they report, so a scale error that both share cannot be seen.
# Once the legs prove worn, the gyro is no longer taken to be as new either.
WORN_SCALE_ERROR = 0.005
# Without efforts, give cannot be told from soles that roll, and all of it stays. This is per radian squared.
UNSEEN_GIVE, LARGEST_TURN_SCATTER = 1400.0, 0.011
# A moving robot twists its legs. So the soles' yaw noises have a floor (rad), and a factor that rises with the
# recent top speed over that of a robot at rest, in m/s.
LEAST_YAW_SLIP = 3e-5
RESTING_YAW_SLIP, MOVING_YAW_SLIP = 0.7, 12.0
RESTING_SPEED, SPEED_MEMORY = 0.01, 0.9
# The lag's random walk follows clocks that drift apart. It is larger at first, and fades with each frame that shows
# the lag, since a lag that is far off looks smaller than it is.
FIRST_LAG_WALK, LAG_WALK_FADING, LAG_WALK = 1.5e-3, 0.996, 1e-4
# A robot that is carried may go this fast, level and vertically, in m/s, and keep that up for this many seconds.
CARRIED_SPEEDS, CARRIED_TIME = (0.5, 0.2), 5.0
# The surer foot slips at this share of its kinematics' mean error over these frames, for this many seconds.
SLIP_SHARE, FOOT_FRAMES, SLIP_TIME = 0.07, 10, 0.15
# In metres a frame: past the first it tends to be a slide, which the filter follows. Past the second it does not.
SLIDING_ERROR, LARGEST_FOOT_ERROR = 3.5e-4, 1.5e-3
# Where the surer sole keeps surprising the filter, either may be the one that is wrong. So the body's speed may be
# off by as much, once that exceeds this, which a footfall gives, in m/s.
USUAL_SURPRISE = 0.1
# The network's noises are fitted to each other, against drift. As deviations they are too large, by one over this.
NOISE_SCALE = 0.55
# With the accelerometer clipped, the filter follows feet that are in flight, at about this many m/s.
CLIPPED_SLIP = 0.8
# An IMU that is sampled more slowly than this, in seconds, meets each footfall at the same phase. Its errors repeat.
ALIASING_PERIOD = 0.009
# Where that makes its noise this many times larger, at about 65 Hz, it shows neither the tilt nor the lag well.
ALIASED = 10.0
# The period is that of the best recent frame. It rises by at most this factor in a frame.
PERIOD_RISE = 1.01

_SCALES = np.ix_(*[(block.GYRO_SCALE, block.AHRS_SCALE)] * 2)


class ProcessModel:
    def __init__(self) -> None:
        self.stride_errors = STRIDE_ERRORS
        self.wear = 0.0
        """The share by which worn legs err beyond sound ones."""
        self.moving_ground = MovingGround()
        self._top_speed = self._foot_error = 0.0
        self._aliasing, self._imu_period = 1.0, 0.0
        self._doubts_scale = False
        self.loosen_lag()

    @property
    def is_aliased(self) -> bool:
        return self._aliasing > ALIASED

    def loosen_lag(self) -> None:
        self._lag_walk = FIRST_LAG_WALK

    def judge_strides(self, state: State, turn_scatter: float, bends: bool, has_efforts: bool) -> None:
        """Legs that still seem to turn their planted soles also misjudge their strides."""
        worn = max(STRIDE_ERROR_PER_RADIAN * (turn_scatter - SOUND_TURN_SCATTER), bends * BENT_STRIDE_ERROR)
        if not has_efforts:
            worn = max(worn, UNSEEN_GIVE * max(min(turn_scatter, LARGEST_TURN_SCATTER) - SOUND_TURN_SCATTER, 0.0) ** 2)
        self.wear = worn
        along, across, above = (
            math.hypot(sound, share * worn) for sound, share in zip(STRIDE_ERRORS, WORN_SHARES, strict=True)
        )
        self.stride_errors = along, across, above
        state.variances[block.STRIDE] = np.maximum(state.variances[block.STRIDE], np.square(self.stride_errors) / 2.0)
        if (bends if has_efforts else worn > BENT_STRIDE_ERROR) and not self._doubts_scale:
            self._doubts_scale = True
            state.covariance[_SCALES] += WORN_SCALE_ERROR**2

    def _slip(
        self, state: State, support: SupportDetector, surprise: tuple[float, float]
    ) -> tuple[tuple[float, float], float]:
        level, vertical = CARRIED_SPEEDS if support.support is Support.CARRIED else self.moving_ground.speeds
        if level or vertical:
            # It moves already.
            state.variances[block.SLIP] = np.maximum(state.variances[block.SLIP], np.square((level, level, vertical)))
            return (level, vertical), CARRIED_TIME
        error = min(support.least_error, LARGEST_FOOT_ERROR) * (support.support is not Support.SEATED)
        self._foot_error += (error - self._foot_error) / FOOT_FRAMES
        speed = (
            math.sqrt(self._aliasing)
            * SLIP_SHARE
            * self._foot_error
            * math.hypot(1.0, self._foot_error / SLIDING_ERROR)
            / FRAME_PERIOD
        )
        level, vertical = (math.hypot(speed, each * each / (each + USUAL_SURPRISE)) for each in surprise)
        return (level, vertical), SLIP_TIME

    def noise(
        self,
        state: State,
        frame: Frame,
        motion: Motion,
        contact: ContactPrediction,
        support: SupportDetector,
        yaw_slip: float,
        sole_positions: SolePositions,
    ) -> ProcessNoise:
        (left_side, left_up, left_yaw), (right_side, right_up, right_yaw) = contact.noises.tolist()
        self._top_speed = max(math.hypot(*state.velocity.tolist()), SPEED_MEMORY * self._top_speed)
        factor = min(RESTING_YAW_SLIP + (self._top_speed / RESTING_SPEED) ** 2, MOVING_YAW_SLIP)
        yaws = factor * (left_yaw + LEAST_YAW_SLIP), factor * (right_yaw + LEAST_YAW_SLIP)
        soles = left_side, left_side, left_up, right_side, right_side, right_up
        if sole_positions.shows_lag:
            self._lag_walk = max(self._lag_walk * LAG_WALK_FADING, LAG_WALK)
        velocity_noise, rotation_noise = imu_noise(frame)
        if frame.imu_is_whole:
            # A sample that is missing now and then makes no slow IMU.
            self._imu_period = min(frame.longest_imu_gap, PERIOD_RISE * self._imu_period or math.inf)
            self._aliasing += 0.1 * (1.0 + (self._imu_period / ALIASING_PERIOD) ** 4 - self._aliasing)
            velocity_noise *= NOISE_SCALE * contact.imu_gain * self._aliasing
            rotation_noise *= math.sqrt(self._aliasing)
        elif frame.clipped[0]:
            state.variances[block.SLIP] = np.maximum(state.variances[block.SLIP], CLIPPED_SLIP**2)
        return ProcessNoise(
            velocity_noise,
            rotation_noise,
            # The pivot stays put, so a rolling sole's origin moves around it.
            -(motion.foot_rotation_steps @ contact.pivots[:, :, None])[:, :, 0],
            [(NOISE_SCALE * each) ** 2 for each in soles] + [each * each for each in yaws],
            *self._slip(state, support, sole_positions.surprise),
            self.stride_errors,
            yaw_slip,
            factor < MOVING_YAW_SLIP or support.stands_on_both,
            sole_positions.shows_lag * self._lag_walk,
        )
