"""When the static checks run, and what is left out of a frame because of them."""

import dataclasses
import math
from collections import deque

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.estimation.checks import orientation, static
from focus_odometry.estimation.checks.window import MOVING_BODY, MOVING_JOINT, Window, repeats
from focus_odometry.estimation.event_log import EventLog
from focus_odometry.estimation.frame import FRAME_PERIOD, GRAVITY, Frame
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.status import JOINT_RANGE, Fault
from focus_odometry.parameters import Parameters

# The frames that a review looks at.
WINDOW_FRAMES = 100
# In frames: the first review, the least and the usual times between two, and the longest hold of a full window.
START_UP, OFTEN, UNCHECKED_EVERY, ROUTINE_EVERY, PATIENCE = 25, 5, 25, 250, 10
# In radians: how far the reported orientation may leave the gyro's sum before it is reviewed.
ALARM_ANGLE = 0.05


class Screen:
    def __init__(self, parameters: Parameters, robot: Robot, events: EventLog) -> None:
        self._parameters, self._robot, self._events = parameters, robot, events
        self._legs = robot.leg_joints.astype(float)
        self._frames: deque[Frame] = deque(maxlen=WINDOW_FRAMES)
        self._ignores_orientation = self._ignores_velocities = False
        self._corrected: Frame | None = None
        self.is_supported = True
        """By the last estimate, if there is one."""
        self.lean = 0.0
        """In radians, until the robot has been seen upright: it may lie, or its IMU may be on its side."""
        self.begin_stretch()

    @property
    def needs_search(self) -> bool:
        """Whether the static checks have passed, or only found a joint out of range, which a search may explain."""
        return self.fault is None or self.fault.cause == JOINT_RANGE

    def begin_stretch(self) -> None:
        self._frames.clear()
        self.fault: Fault | None = None
        self.is_in_doubt = self._has_stood = self._orientation_is_in_use = self._review_is_due = False
        self._frames_in_doubt = self._since_review = 0
        self._reckoned: Array | None = None

    def add(self, frame: Frame, is_unchecked: bool, is_proven: bool) -> bool:
        """Says whether a review has decided. Units and conventions are reviewed until steps have proven them."""
        self.work_ahead(is_proven)
        self._frames.append(frame)
        self._since_review += 1
        self._frames_in_doubt = self._frames_in_doubt + 1 if self.is_in_doubt else 0
        if len(self._frames) < START_UP:
            self.is_in_doubt = self.is_in_doubt or self._is_odd(frame) or not self._is_usual(frame)
            return False
        is_urgent = self._is_odd(frame) or self.is_in_doubt or self.fault or len(self._frames) == START_UP
        moves = is_unchecked and np.abs(frame.joint_velocities).max() > MOVING_JOINT
        if self._since_review < (OFTEN if is_urgent else UNCHECKED_EVERY if moves else ROUTINE_EVERY):
            return False
        self._review_is_due = not is_urgent
        has_lasted = self._frames_in_doubt >= PATIENCE and len(self._frames) >= WINDOW_FRAMES
        return bool(is_urgent) and self._review(bool(self.fault) or has_lasted, is_proven)

    def work_ahead(self, is_proven: bool) -> bool:
        """A routine review can only raise a doubt, so it waits for a sample that completes no frame."""
        is_due, self._review_is_due = self._review_is_due, False
        if is_due:
            self._review(False, is_proven)
        return is_due

    def review_at_end(self, is_proven: bool) -> bool:
        return len(self._frames) >= 2 * OFTEN and self._review(len(self._frames) >= WINDOW_FRAMES // 2, is_proven)

    def corrected(self, frame: Frame) -> Frame:
        previous, self._corrected = self._corrected or frame, frame
        # An exact identity that lasts is a driver's placeholder.
        is_placeholder = _says_nothing(frame.orientation) and _says_nothing(previous.orientation)
        if frame.orientation is not None and (self._ignores_orientation or is_placeholder):
            frame = dataclasses.replace(frame, orientation=None)
        if self._ignores_velocities:
            moved, seconds = frame.joint_positions - previous.joint_positions, FRAME_PERIOD + frame.skipped
            frame = dataclasses.replace(frame, joint_velocities=moved / seconds)
        return frame

    def _is_usual(self, frame: Frame) -> bool:
        """Input that was sound before a gap is not held again while each frame looks like this."""
        up = frame.velocity_delta.dot(self._robot.upright_axes[:, 2]) / (GRAVITY * FRAME_PERIOD)
        return bool(0.25 < up < 4.0) and math.hypot(*frame.angular_velocity.tolist()) < static.UNUSUAL_RATE

    def _is_odd(self, frame: Frame) -> bool:
        """This sees every frame, so it must be cheap."""
        reckoned, reported = self._reckoned, None if self._ignores_orientation else frame.orientation
        self._reckoned = reported if reckoned is None or reported is None else reckoned.dot(frame.rotation_delta)
        # The trace of a rotation is 1 + 2 cos(angle).
        if reported is not None and np.vdot(self._reckoned, reported) < 3.0 - ALARM_ANGLE**2:
            return True
        before = self._frames[-2 if len(self._frames) > 1 else -1]
        left, right = self._legs.dot(np.abs(frame.joint_positions - before.joint_positions)).tolist()
        rate = math.hypot(*frame.angular_velocity.tolist())
        imu_repeats = abs(rate - math.hypot(*before.angular_velocity.tolist())) < 1e-9
        leg_repeats = rate > MOVING_BODY and min(left, right) < 1e-9
        if before is not frame and (leg_repeats or (imu_repeats and max(left, right) > 1e-9)):
            return True
        return bool(max(static.limit_excess(frame.joint_positions, self._robot).tolist()) > static.IMPOSSIBLE_EXCESS)

    def _review(self, is_conclusive: bool, is_proven: bool) -> bool:
        window = Window(list(self._frames), self._parameters, self._robot)
        # A check may take for granted what those before it have passed.
        fault = (
            static.rates(window)
            or static.frozen(window, is_conclusive, self.is_supported)
            or static.joint_limits(window, is_conclusive)
            or static.gravity(window)
            or static.gyro_unit(window, is_conclusive)
            or (None if is_proven else static.gyro_bias(window))
            or (None if self._has_stood else static.upside_down(window))
            or (None if is_proven else orientation.convention(window))
            or self._review_optional_fields(window, is_conclusive)
        )
        self.fault, self.is_in_doubt = fault if is_conclusive else None, bool(fault) and not is_conclusive
        self._since_review, self._reckoned = 0, window.frames[-1].orientation
        if not (fault or self._has_stood):
            self._has_stood = (lean := static.lean(window)) < static.LARGEST_LEAN
            self.lean = 0.0 if self._has_stood else lean
        return not self.is_in_doubt

    def _review_optional_fields(self, window: Window, is_conclusive: bool) -> Fault | None:
        warn, is_full = self._events.warn_while, len(window.frames) == WINDOW_FRAMES
        is_odd = np.median(static.limit_excess(window.joint_positions, self._robot).max(axis=1)) > static.ODD_EXCESS
        warn("joint limit", bool(is_odd), f"{static.worst_joint(window)} Check its sign and zero against the URDF.")
        if (ratio := static.velocity_ratio(window)) is not None:
            was_ignored, self._ignores_velocities = self._ignores_velocities, not 0.3 < ratio < 3.0
            # A few frames of motion or a chattering policy can mislead. Doing without them for a while costs nothing.
            text = f"The joint velocities are {ratio:.2g} times the change of the positions, so they are ignored."
            warn("joint velocities", was_ignored and is_full and not 0.1 < ratio < 10.0, text)
        if not len(window.orientations):
            return None
        why = orientation.why_useless(window, self._orientation_is_in_use)
        if why and not self._parameters.acceleration_includes_gravity:
            return Fault("orientation", f"The IMU's orientation {why}, and is needed to put gravity back.", False)
        # Half a second of brisk motion can make a sound report look tilted, so the frames wait for a full window.
        if why == orientation.NOT_LEVEL and not (is_full or is_conclusive or self._ignores_orientation):
            return Fault("orientation", f"The IMU's orientation {why}.", False)
        if why or (is_full and not repeats(window.orientations)):
            self._ignores_orientation = bool(why)
            text = f"The IMU's orientation {why}, so the attitude is estimated without it."
            warn("orientation", bool(why) and is_full, f"{text} Set use_orientation:=false to do so always.")
        self._orientation_is_in_use = not self._ignores_orientation
        return None


def _says_nothing(orientation: Array | None) -> bool:
    """Whether it is absent, or exactly the identity."""
    return orientation is None or orientation.item(0) + orientation.item(4) + orientation.item(8) > 3.0 - 1e-12
