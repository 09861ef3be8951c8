"""What bears the robot, and so how far its soles can be taken for the ground."""

import math

from focus_odometry.estimation.estimate import USELESS_WEIGHT, Support
from focus_odometry.estimation.focus.filter.state import UNKNOWN
from focus_odometry.estimation.focus.motion import Motion
from focus_odometry.estimation.focus.network import ContactPrediction
from focus_odometry.estimation.focus.support.imu_rest import ImuRest
from focus_odometry.estimation.focus.support.leg_load import LegLoad
from focus_odometry.estimation.framing.frame import FRAME_PERIOD, Frame
from focus_odometry.estimation.kinematics.robot import Robot

# A foot whose kinematics err by this much in a frame (5 cm/s) has the weight 0.5.
HALF_TRUST_ERROR = 1e-3
# No gait keeps both feet above this weight for so many frames.
PLANTED_WEIGHT, STANDING_FRAMES = 0.5, 50
# Dangling feet earn some trust by chance. So support is lost when the better weight, averaged over these frames,
# falls to the first, and is back at the second.
SUPPORT_FRAMES, LOST_WEIGHT, REGAINED_WEIGHT = 20, 0.07, 0.25
# Feet that begin to march on the ropes earn more. So once the efforts have shown free legs, it takes this.
REGAINED_AFTER_HANGING = 0.75
# Legs are quiet once the soles have been slower than this, in m/s and seen from the IMU, for so many frames.
QUIET_SPEED, QUIET_FRAMES = 0.25, 15
# A robot has fallen when its trunk is further from upright than this, and its IMU this share of a leg above a sole.
FALLEN_LEAN, FALLEN_HEIGHT = math.radians(55), 0.4
# How fast the body may go in one frame, in m/s, where the soles cannot say.
SPEED_BOUNDS = {Support.CARRIED: 1.0, Support.SEATED: 0.005}


class SupportDetector:
    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._up = robot.upright_axes[:, 2].copy()
        self._load, self._rest = LegLoad(robot), ImuRest()
        self._mean_weight, self._weight_needed = 0.5, LOST_WEIGHT
        self._quiet_frames = self._planted_frames = 0
        self.sole_speed = 0.0
        """Of the faster one, seen from the IMU."""
        self.weights = [0.0, 0.0]
        self.least_error = math.inf
        self.support = Support.FEET
        self.speed_bound: float | None = None

    @property
    def legs_are_quiet(self) -> bool:
        return self._quiet_frames >= QUIET_FRAMES

    @property
    def stands_on_both(self) -> bool:
        return self._planted_frames >= STANDING_FRAMES and self.support is Support.FEET

    @property
    def is_surely_off_its_feet(self) -> bool:
        """Not just by the network, which also distrusts legs that are far from calibrated."""
        return self._rest.legs_move_alone or self._load.is_free or self.support is Support.FALLEN

    def step(self, frame: Frame, motion: Motion, contact: ContactPrediction) -> None:
        """Soles that bear nothing are let go of in `contact`."""
        errors = contact.errors[:, 0].tolist()
        self.weights = [1.0 / (1.0 + (error / HALF_TRUST_ERROR) ** 2) for error in errors]
        self.least_error, best = min(errors), max(self.weights)
        self._mean_weight += (best - self._mean_weight) / SUPPORT_FRAMES
        has_no_foot = self._mean_weight < self._weight_needed
        self._weight_needed = max(self._weight_needed, REGAINED_WEIGHT) if has_no_foot else LOST_WEIGHT
        left, right = motion.foot_steps.tolist()
        self.sole_speed = max(math.hypot(*left), math.hypot(*right)) / FRAME_PERIOD
        self._quiet_frames = self._quiet_frames + 1 if self.sole_speed < QUIET_SPEED else 0
        self._planted_frames = self._planted_frames + 1 if min(self.weights) > PLANTED_WEIGHT else 0
        self._load.step(frame, self.legs_are_quiet)
        self._rest.step(frame, motion)
        if self._load.is_free:
            self._mean_weight, self._weight_needed = 0.0, REGAINED_AFTER_HANGING

        self.support = Support.FEET if best >= USELESS_WEIGHT else Support.FLIGHT
        if self._rest.legs_move_alone or has_no_foot or self._load.is_free:
            self.support = Support.SEATED if self._rest.legs_move_alone else Support.CARRIED
            contact.noises[:], self.weights = UNKNOWN, [0.0, 0.0]
        self.speed_bound = SPEED_BOUNDS.get(self.support)
        if self._has_fallen(motion):
            self.support = Support.FALLEN

    def _has_fallen(self, motion: Motion) -> bool:
        height = -min(motion.foot_offsets.item(2), motion.foot_offsets.item(5))
        is_low = height < FALLEN_HEIGHT * self._robot.leg_length
        return is_low and float(motion.rotation[2].dot(self._up)) < _FALLEN_COSINE


_FALLEN_COSINE = math.cos(FALLEN_LEAN)
