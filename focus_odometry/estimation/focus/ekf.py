"""The EKF of method `focus`: an inertial navigator that planted feet keep from drifting.

The soles are landmarks that move by an amount the network gives. Errors of the velocity and of the
soles are taken after undoing the attitude error (the right-invariant form). Then the heading and
the position drop out of every observation, and the filter cannot talk itself into knowing them.
"""

import math

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.focus.motion import GRAVITY_POSITION_STEP, Motion, frame_motion, imu_noise
from focus_odometry.estimation.focus.network import Footing
from focus_odometry.estimation.focus.surprise import Surprise
from focus_odometry.estimation.framing.frame import FRAME_PERIOD, GRAVITY, IMU_GAP, JOINT_GAP, Frame
from focus_odometry.estimation.kinematics.robot import Poses
from focus_odometry.estimation.rotations import from_rotation_vector, levelling, skew, wrap_angle, yaw_of

POSITION, ATTITUDE, VELOCITY = slice(0, 3), slice(3, 6), slice(6, 9)
# What is observed: the offsets from the IMU to the soles, the soles' headings, and the heading of
# the world in which the IMU reports its orientation.
FEET, FOOT_HEADINGS, REPORT_HEADING = slice(9, 15), slice(15, 17), 17
OBSERVED, HEADINGS = slice(9, 18), slice(15, 18)
GYRO_BIAS, ACCELEROMETER_BIAS, BIASES = slice(18, 21), slice(21, 24), slice(18, 24)
REPORT_DRIFT, JOINT_LAG = 24, 25
SIZE = 26
YAW = 5

# Standard deviations at the start, in SI units.
START_POSITION = 1e-3
START_VELOCITY = 1.0
START_TILT = 0.15
START_REPORTED_TILT = 0.03
START_GYRO_BIAS = 0.004
START_ACCELEROMETER_BIAS = 0.07
START_REPORT_DRIFT = 3e-4
START_JOINT_LAG = 0.004
# Random walks, after one second.
GYRO_BIAS_WALK = 1e-5
ACCELEROMETER_BIAS_WALK = 1e-3
REPORT_HEADING_WALK = 3e-4
REPORT_DRIFT_WALK = 3e-6
# The lag's is large at first and fades with each frame of leg motion, since a lag far off looks smaller than it is.
FIRST_LAG_WALK, LAG_WALK_FADING, JOINT_LAG_WALK = 3e-3, 0.996, 2e-5
# Observation noise.
FOOT_NOISE = 2e-4
FOOT_HEADING_NOISE = 3e-4
REPORT_HEADING_NOISE = 2e-3
# A report that comes this late errs by the turn rate times it.
REPORT_DELAY = 0.005
# A moving robot twists its legs the same way in every stance, which would pass for a gyro bias. So the soles'
# yaw noises have a floor (rad), and a factor that rises with the recent top speed over that of a robot at rest.
LEAST_TWIST = 3e-5
RESTING_TWIST, MOVING_TWIST = 0.7, 12.0
RESTING_SPEED, SPEED_MEMORY = 0.01, 0.9
# Only a lasting turn tells the accelerometer's bias from a tilt. The sway of a gait seems to as well, but the
# legs' errors keep time with it. So the bias is seen through a rotation averaged over this many frames.
SWAY_FRAMES = 30
# A slower leg shows no lag, only its encoders' noise, which would pass for lag. In m/s.
LAG_SPEED = 0.1
LONGEST_LAG = 0.08
# A position that is known this well, in metres, gets only small corrections.
UNNOTICED = 0.03
# A landmark that has been let go of, in metres or radians.
FREE = 1.0
# Over a long gap the robot may have walked and turned this fast.
UNSEEN_SPEED, UNSEEN_TURN_RATE = 1.0, 0.5


class FocusFilter:
    """Each frame: `predict`, then `correct` with the network's word on that motion."""

    def __init__(self, position: Array, rotation: Array, poses: Poses, tilt_is_reported: bool) -> None:
        self.rotation = rotation
        self.poses = poses
        self._state = np.zeros(SIZE)
        self.position, self.velocity = self._state[POSITION], self._state[VELOCITY]
        self.gyro_bias, self.accelerometer_bias = self._state[GYRO_BIAS], self._state[ACCELEROMETER_BIAS]
        self._feet = self._state[FEET].reshape(2, 3)
        self._velocity_and_feet = self._state[VELOCITY.start : FEET.stop].reshape(3, 3)
        self.position[:] = position
        self._has_report = False
        self._surprise = Surprise()
        self._top_speed = 0.0
        self._usual_rotation = rotation.copy()

        deviations = np.zeros(SIZE)
        deviations[POSITION] = deviations[YAW] = START_POSITION
        deviations[GYRO_BIAS], deviations[ACCELEROMETER_BIAS] = START_GYRO_BIAS, START_ACCELEROMETER_BIAS
        deviations[REPORT_DRIFT], deviations[JOINT_LAG] = START_REPORT_DRIFT, START_JOINT_LAG
        self.covariance: Array = np.diag(deviations**2)
        self._let_go(tilt_is_reported)

        self._transition = _constant_transition()
        self._cross_products = np.array([skew(axis) for axis in np.eye(3)]).reshape(3, 9)
        self._process_variances = np.zeros(SIZE)
        self._process_variances[GYRO_BIAS] = GYRO_BIAS_WALK**2 * FRAME_PERIOD
        self._process_variances[ACCELEROMETER_BIAS] = ACCELEROMETER_BIAS_WALK**2 * FRAME_PERIOD
        self._process_variances[REPORT_DRIFT] = REPORT_DRIFT_WALK**2 * FRAME_PERIOD
        self._lag_walk = FIRST_LAG_WALK
        self._observation = np.eye(SIZE)[OBSERVED]

    @property
    def joint_lag(self) -> float:
        """How much older the joint readings are than their stamps say, in seconds."""
        return min(max(float(self._state[JOINT_LAG]), -LONGEST_LAG), LONGEST_LAG)

    def resume(self, up_imu: Array, poses: Poses, tilt_is_reported: bool, skipped: float) -> None:
        """After a long gap: the same place and heading, known less well."""
        self.rotation = levelling(self.rotation.dot(up_imu)).dot(self.rotation)
        self.poses = poses
        self._let_go(tilt_is_reported)
        self.covariance[POSITION, POSITION] += np.eye(3) * (UNSEEN_SPEED * skipped) ** 2
        self.covariance[YAW, YAW] += min(UNSEEN_TURN_RATE * skipped, math.pi) ** 2

    def pin(self, foot: int) -> None:
        """This sole has come to rest. What is learnt later shall not visibly move the robot that stands on it."""
        own_variance = self.covariance[POSITION, POSITION].copy()
        if own_variance.trace() < UNNOTICED**2:
            return
        from_sole = np.eye(SIZE)
        from_sole[POSITION] = -from_sole[FEET][3 * foot : 3 * foot + 3]
        from_sole[POSITION, ATTITUDE] = skew(self._feet[foot])
        self.covariance = from_sole.dot(self.covariance).dot(from_sole.T)
        self.covariance[POSITION, POSITION] += own_variance

    def coast(self, frames: list[Frame]) -> tuple[Array, Array, Array]:
        """The position, rotation and velocity after these frames, by the IMU alone. The filter stays as it is."""
        position, rotation, velocity = self.position, self.rotation, self.velocity
        for frame in frames:
            motion = self._motion(frame, rotation, self.poses)
            position = position + velocity * FRAME_PERIOD + motion.position_step
            rotation, velocity = motion.rotation, velocity + motion.velocity_step
        return position, rotation, velocity

    def predict(self, frame: Frame, poses: Poses) -> Motion:
        motion = self._motion(frame, self.rotation, poses)
        self.rotation = motion.rotation
        step = self.velocity * FRAME_PERIOD + motion.position_step
        self.position += step
        self.velocity += motion.velocity_step
        self._feet -= step
        self._state[REPORT_HEADING] += self._state[REPORT_DRIFT] * FRAME_PERIOD
        self._linearise(step)

        leg_velocities = (poses.foot_positions - self.poses.foot_positions).dot(self.rotation.T) / FRAME_PERIOD
        shown = [-value if math.hypot(*leg) > LAG_SPEED else 0.0 for leg in leg_velocities.tolist() for value in leg]
        self._observation[:6, JOINT_LAG] = shown
        if any(shown):
            self._lag_walk = max(self._lag_walk * LAG_WALK_FADING, JOINT_LAG_WALK)
        self._process_variances[JOINT_LAG] = any(shown) * self._lag_walk**2 * FRAME_PERIOD
        self.poses = poses
        return motion

    def correct(self, frame: Frame, motion: Motion, footing: Footing) -> Array:
        """Returns how far the correction moved the position."""
        self._propagate_covariance(frame, footing.imu_gain)
        # The pivot stays put, so a rolling sole's origin moves around it.
        self._feet -= (motion.foot_rotation_steps @ footing.pivots[:, :, None])[:, :, 0]
        wander = self._sole_wander(footing) if frame.longest_joint_gap <= JOINT_GAP else [FREE] * 8
        report_innovation, report_wander, report_noise = self._observe_report(frame)
        wander.append(report_wander)
        noises = [FOOT_NOISE] * 6 + [FOOT_HEADING_NOISE] * 2 + [report_noise]
        innovations = (motion.foot_offsets - self._feet).ravel().tolist()
        for ((_, left_x, _), (_, left_y, _), _), heading in zip(
            motion.foot_rotations.tolist(), self._state[FOOT_HEADINGS].tolist(), strict=True
        ):
            # The sole's left axis keeps its heading as the foot rolls from heel to toe.
            innovations.append(wrap_angle(math.atan2(-left_x, left_y) - heading))
        innovations.append(report_innovation)

        covariance, observation = self.covariance, self._observation
        landmark_variances = covariance.ravel()[:: SIZE + 1][OBSERVED]
        known = [variance + noise * noise for variance, noise in zip(landmark_variances.tolist(), noises, strict=True)]
        landmark_variances += self._surprise.landmark_variances(wander, innovations, known)
        if self._surprise.filter_error:
            covariance.ravel()[:: SIZE + 1] += _SELF_DOUBT * (self._surprise.filter_error / FRAME_PERIOD) ** 2
        projected = observation.dot(covariance)
        innovation_covariance = projected.dot(observation.T)
        innovation_covariance.ravel()[:: len(noises) + 1] += [noise * noise for noise in noises]
        gain_transposed = np.linalg.inv(innovation_covariance).dot(projected)
        covariance -= projected.T.dot(gain_transposed)
        self.covariance = 0.5 * (covariance + covariance.T)

        error = np.dot(innovations, gain_transposed)
        turn = from_rotation_vector(*error[ATTITUDE].tolist())
        self.rotation = turn.dot(self.rotation)
        self._velocity_and_feet[:] = self._velocity_and_feet.dot(turn.T)
        error[HEADINGS] += error[YAW]
        self._state += error
        return np.asarray(error[POSITION])

    def _motion(self, frame: Frame, before: Array, poses: Poses) -> Motion:
        gx, gy, gz = self.gyro_bias.tolist()
        unbias = from_rotation_vector(-gx * FRAME_PERIOD, -gy * FRAME_PERIOD, -gz * FRAME_PERIOD)
        bias_step = self.accelerometer_bias * FRAME_PERIOD
        return frame_motion(
            before,
            before.dot(frame.rotation_delta).dot(unbias),
            frame.velocity_delta - bias_step,
            frame.position_delta - bias_step * (0.5 * FRAME_PERIOD),
            self.poses,
            poses,
        )

    def _sole_wander(self, footing: Footing) -> list[float]:
        """How far the soles and their headings may have moved in this frame."""
        (left_side, left_up, left_yaw), (right_side, right_up, right_yaw) = footing.noises.tolist()
        self._top_speed = max(math.hypot(*self.velocity.tolist()), SPEED_MEMORY * self._top_speed)
        twist = min(RESTING_TWIST + (self._top_speed / RESTING_SPEED) ** 2, MOVING_TWIST)
        yaws = twist * (left_yaw + LEAST_TWIST), twist * (right_yaw + LEAST_TWIST)
        return [left_side, left_side, left_up, right_side, right_side, right_up, *yaws]

    def _observe_report(self, frame: Frame) -> tuple[float, float, float]:
        """The innovation, wander and noise of the heading that the IMU reports."""
        if frame.orientation is None:
            self._has_report = False
            return 0.0, FREE, REPORT_HEADING_NOISE
        heading = yaw_of(self.rotation.dot(frame.orientation.T))
        if not self._has_report:
            self._has_report, self._state[REPORT_HEADING] = True, heading
            return 0.0, FREE, REPORT_HEADING_NOISE
        late = REPORT_DELAY * math.hypot(*frame.angular_velocity.tolist())
        # Within a gap the report is only interpolated.
        noise = FREE if frame.longest_imu_gap > IMU_GAP else math.hypot(REPORT_HEADING_NOISE, late)
        return wrap_angle(heading - self._state[REPORT_HEADING]), REPORT_HEADING_WALK * math.sqrt(FRAME_PERIOD), noise

    def _linearise(self, step: Array) -> None:
        transition, turned = self._transition, self.rotation * -FRAME_PERIOD
        transition[POSITION, ATTITUDE] = skew(step - GRAVITY_POSITION_STEP).T
        transition[ATTITUDE, GYRO_BIAS] = turned
        levers = self._velocity_and_feet.dot(self._cross_products).reshape(9, 3)
        transition[VELOCITY.start : FEET.stop, GYRO_BIAS] = levers.dot(turned)
        transition[HEADINGS, GYRO_BIAS] = -turned[2]
        self._usual_rotation += (self.rotation - self._usual_rotation) / SWAY_FRAMES
        transition[: FEET.stop, ACCELEROMETER_BIAS] = _ACCELERATION_REACH.dot(self._usual_rotation * -FRAME_PERIOD)

    def _propagate_covariance(self, frame: Frame, imu_gain: float) -> None:
        transition = self._transition
        velocity_noise, rotation_noise = imu_noise(frame)
        # The IMU's noise acts as a bias that lasts one frame, and alike on all axes.
        noise_reach = transition[:, BIASES] * (rotation_noise / FRAME_PERIOD)
        noise_reach[BIASES] = 0.0
        noise_reach[: FEET.stop, 3:] = _ACCELERATION_REACH * (imu_gain * velocity_noise)
        covariance = transition.dot(self.covariance).dot(transition.T)
        covariance += noise_reach.dot(noise_reach.T)
        covariance.ravel()[:: SIZE + 1] += self._process_variances
        self.covariance = covariance

    def _let_go(self, tilt_is_reported: bool) -> None:
        """Forget the motion and the footholds; keep the place, the heading and the sensors' faults."""
        self.velocity[:] = 0.0
        self._feet[:] = self.poses.foot_positions.dot(self.rotation.T)
        self._has_report = False
        tilt = START_REPORTED_TILT if tilt_is_reported else START_TILT
        deviations = {3: tilt, 4: tilt} | dict.fromkeys(range(VELOCITY.start, VELOCITY.stop), START_VELOCITY)
        for index, deviation in (deviations | dict.fromkeys(range(OBSERVED.start, OBSERVED.stop), FREE)).items():
            self.covariance[index] = self.covariance[:, index] = 0.0
            self.covariance[index, index] = deviation**2


# The variances that a lost filter adds in a frame, for each (m/s)^2 by which it is off.
_SELF_DOUBT = np.zeros(SIZE)
_SELF_DOUBT[VELOCITY], _SELF_DOUBT[ATTITUDE.start : YAW], _SELF_DOUBT[ACCELEROMETER_BIAS] = 0.1, 1e-3, 1e-2

# How an error in the velocity gained over a frame reaches the position, attitude, velocity and both feet.
_ACCELERATION_REACH = np.kron(
    [[0.5 * FRAME_PERIOD], [0.0], [1.0], [-0.5 * FRAME_PERIOD], [-0.5 * FRAME_PERIOD]], np.eye(3)
)


def _constant_transition() -> Array:
    transition = np.eye(SIZE)
    transition[POSITION, VELOCITY] = np.eye(3) * FRAME_PERIOD
    transition[FEET, VELOCITY] = np.tile(np.eye(3), (2, 1)) * -FRAME_PERIOD
    # A tilted estimate mistakes part of gravity for acceleration.
    tilt_to_velocity = skew((0.0, 0.0, -GRAVITY * FRAME_PERIOD))
    transition[VELOCITY.start : FEET.stop, ATTITUDE] = _ACCELERATION_REACH[VELOCITY.start :] @ tilt_to_velocity
    transition[REPORT_HEADING, REPORT_DRIFT] = FRAME_PERIOD
    return transition
