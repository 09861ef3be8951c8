"""What bears the robot, and so how far its soles can be taken for the ground."""

import math

from focus_odometry.estimation.estimate import LONGEST_FLIGHT_FRAMES, USELESS_WEIGHT, Support
from focus_odometry.estimation.focus.motion import Motion
from focus_odometry.estimation.focus.network import ContactPrediction
from focus_odometry.estimation.framing.frame import FRAME_PERIOD, Frame

# A foot whose kinematics err by this much in a frame (5 cm/s) has the weight 0.5.
HALF_TRUST_ERROR = 1e-3
# A robot with no support may go this fast, in m/s, and keep that up for this many seconds.
UNSUPPORTED_SPEED, UNSUPPORTED_TIME = 0.6, 10.0
# Dangling feet earn some trust by chance, so support is lacking where the better weight averages less than this.
ENOUGH_SUPPORT, SUPPORT_FRAMES = 0.4, 50
# The surer foot slips at this share of its kinematics' error, and keeps that up for this many seconds.
SLIP_SHARE, SLIP_TIME = 0.215, 0.4
# In metres a frame: past the first it tends to be a slide, which the filter follows. Past the second it does not.
SLIDING_ERROR, LARGEST_FOOT_ERROR = 3.5e-4, 1.5e-3


class SupportDetector:
    def __init__(self) -> None:
        self.weights = [0.0, 0.0]
        self.support = Support.FEET
        self.slip_speed, self.slip_time = 0.0, SLIP_TIME
        self.speed_bound = math.inf
        self._frames_without = 0
        self._mean_weight = 2.0 * ENOUGH_SUPPORT

    def step(self, frame: Frame, motion: Motion, contact: ContactPrediction) -> None:
        errors = contact.errors[:, 0].tolist()
        self.weights = [1.0 / (1.0 + (error / HALF_TRUST_ERROR) ** 2) for error in errors]
        best = max(self.weights)
        self._frames_without = self._frames_without + 1 if best < USELESS_WEIGHT else 0
        self._mean_weight += (best - self._mean_weight) / SUPPORT_FRAMES
        if self._frames_without > LONGEST_FLIGHT_FRAMES:
            self.support = Support.CARRIED
        else:
            self.support = Support.FLIGHT if self._frames_without else Support.FEET
        self.speed_bound = 1.0 if self.support.is_lacking else math.inf
        error = min(*errors, LARGEST_FOOT_ERROR)
        slipping = SLIP_SHARE * error * math.hypot(1.0, error / SLIDING_ERROR) / FRAME_PERIOD
        lack = max(1.0 - self._mean_weight / ENOUGH_SUPPORT, 0.0)
        self.slip_speed, self.slip_time = math.hypot(slipping, UNSUPPORTED_SPEED * lack), SLIP_TIME
