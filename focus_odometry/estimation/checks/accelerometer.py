"""Does the accelerometer feel gravity, at its size and from below the feet?"""

import math

import numpy as np

from focus_odometry.estimation.checks.check import Check, Verdict
from focus_odometry.estimation.checks.window import Window, angle_between, lengths
from focus_odometry.estimation.event_log import EventLog
from focus_odometry.estimation.frame import FRAME_PERIOD, GRAVITY, Frame
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.status import Fault
from focus_odometry.parameters import Parameters

# The mean reading, in g. It is 1 plus the change of speed over the time, whatever the robot does.
USUAL_MEAN = (0.75, 1.35)
POSSIBLE_MEAN = (0.4, 1.7)
# No jump has this long a flight, and no landing lasts as long.
LONGEST_FLIGHT_FRAMES = 45
WEIGHTLESS = 0.25
CRUSHING = 4.0
# In radians from the soles' or the trunk's up: more than a slope and a sprint's lean.
LARGEST_LEAN = math.radians(40)
UPSIDE_DOWN = math.radians(135)


class GravityCheck(Check):
    _has_passed = False
    _strange_frames = 0

    def is_alarmed(self, frame: Frame) -> bool:
        self._strange_frames = 0 if self.is_usual(frame) else self._strange_frames + 1
        return self._strange_frames == LONGEST_FLIGHT_FRAMES

    def is_usual(self, frame: Frame) -> bool:
        return WEIGHTLESS < math.hypot(*frame.velocity_delta.tolist()) / (GRAVITY * FRAME_PERIOD) < CRUSHING

    def review(self, window: Window) -> Verdict | Fault:
        mean = float(lengths(window.mean_acceleration)) / GRAVITY
        if self._strange_frames >= LONGEST_FLIGHT_FRAMES:
            self._has_passed = False
            return (
                self._fault(window, mean) if self._strange_frames >= len(window) and window.is_full else Verdict.DOUBT
            )
        if USUAL_MEAN[0] < mean < USUAL_MEAN[1]:
            self._has_passed = True
        elif window.is_full and not POSSIBLE_MEAN[0] < mean < POSSIBLE_MEAN[1]:
            # Tumbling shortens the mean too, but not the readings themselves.
            is_tumbling = (
                self._has_passed and mean < 1 and lengths(window.accelerations).mean() > USUAL_MEAN[0] * GRAVITY
            )
            if not is_tumbling:
                self._has_passed = False
                return self._fault(window, mean)
        return Verdict.PASS if self._has_passed or window.is_full else Verdict.DOUBT

    def _fault(self, window: Window, mean: float) -> Fault:
        parameters = self._parameters
        reading = f"The accelerometer reads {mean * GRAVITY:.2f} m/s^2 on average, where gravity gives {GRAVITY}."
        # In g, nearly every reading points the same way. Without gravity, they point every way.
        is_steady = mean * GRAVITY > 0.7 * lengths(window.accelerations).mean()
        if parameters.acceleration_unit == "m/s^2" and 0.6 < mean * GRAVITY < 1.5 and is_steady:
            how, advice = "It looks like g:", {"acceleration_unit": "g"}
        elif parameters.acceleration_unit == "g" and POSSIBLE_MEAN[0] < mean / GRAVITY < POSSIBLE_MEAN[1]:
            how, advice = "It is not in g:", {"acceleration_unit": "m/s^2"}
        elif mean < 1 and parameters.acceleration_includes_gravity:
            how, advice = "Gravity looks removed:", {"acceleration_includes_gravity": "false"}
        elif not parameters.acceleration_includes_gravity:
            how, advice = "It has gravity already:", {"acceleration_includes_gravity": "true"}
        else:
            return Fault("gravity", f"{reading} Publish it in one of the units of acceleration_unit.")
        return Fault.advising("gravity", f"{reading} {how}", advice)


class UprightCheck(Check):
    """Once the robot has stood the right way up, it may fall or lie down."""

    def __init__(self, parameters: Parameters, robot: Robot, events: EventLog, may_lie: bool) -> None:
        """`may_lie` says that it stood before a gap. A restarted driver may still have turned the axes over."""
        super().__init__(parameters, robot, events)
        self._may_lie = may_lie
        self._has_passed = False

    def is_usual(self, frame: Frame) -> bool:
        return angle_between(frame.velocity_delta, self._robot.upright_axes[:, 2]) < UPSIDE_DOWN

    def review(self, window: Window) -> Verdict | Fault:
        if self._has_passed:
            return Verdict.PASS
        ups = [self._robot.upright_axes[:, 2], *window.sole_rotations[..., 2].mean(axis=0)]
        lean = min(angle_between(window.mean_acceleration, up) for up in ups)
        is_upside_down = angle_between(window.mean_acceleration, ups[0]) > UPSIDE_DOWN
        if lean < LARGEST_LEAN or (self._may_lie and not is_upside_down):
            self._has_passed = True
            return Verdict.PASS
        if not window.is_full:
            return Verdict.DOUBT
        text = (
            f"Gravity is {math.degrees(lean):.0f} degrees from where imu_frame '{self._parameters.imu_frame}' puts it."
        )
        if is_upside_down:
            advice = "Set imu_frame to a link with the sensor's axes"
            if angle_between(window.mean_acceleration * np.array((1, -1, -1)), ups[0]) < LARGEST_LEAN:
                text += f" {advice} or, if only y and z are reversed,"
                return Fault.advising("upside down", text, other_axes(self._parameters.imu_axes))
            return Fault("upside down", f"{text} {advice}")
        advice = "Unless the robot is lying down, set imu_frame to a link with the sensor's axes."
        return Fault("not upright", f"{text} {advice}", lasting=False)


def other_axes(imu_axes: str) -> dict[str, str]:
    return {"imu_axes": "frd" if imu_axes == "urdf" else "urdf"}
