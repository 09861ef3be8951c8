"""Summing up the input and the estimates as one level with a reason."""

import dataclasses
import math
from collections import deque

from focus_odometry.estimation.calibration_text import describe_calibration
from focus_odometry.estimation.checks.gate import Gate, State
from focus_odometry.estimation.estimate import Estimate, Support
from focus_odometry.estimation.event_log import EventLog
from focus_odometry.estimation.frame import FRAME_PERIOD, SLOW_IMU, Frame
from focus_odometry.estimation.intake.intake import Intake
from focus_odometry.estimation.intake.readings import SECOND_NS
from focus_odometry.estimation.kinematics.calibration import Calibration
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.memory import Memory
from focus_odometry.estimation.status import Lapse, Level, Status
from focus_odometry.parameters import Parameters

SUPPORT = {(True, True): "both", (True, False): "left", (False, True): "right", (False, False): "none"}
TRUSTED_WEIGHT = 0.5
# Long enough for a monitor at 1 Hz to show a gap.
GAP_SHOWN_FRAMES = 150
STALE_S = 0.5
STEP_TIME_FRAMES = 50
# Two lapses of one kind are one if less than this lies between them.
LAPSE_BREAK_NS = SECOND_NS
MOST_LAPSES = 200
# The calibration has settled once the strides' length is known to this share, and the joints' lag to these seconds.
SETTLED_STRIDES = 0.01
SETTLED_LAG = 0.005
# In rad/s: a heading that may drift this fast, 17° a minute, is of no use to a planner.
UNKNOWN_BIAS = 0.005
NEEDS_REST = "the gyro's bias is not known yet, so the heading may drift fast", "Let the robot stand still for 5 s."
UNCHECKED = "The {} are still being checked against the IMU. Until then, the covariance is large."
NO_LATEST = "Running, but the newest samples are being checked or the joints are late, so latest() gives None."
DISAGREEMENT = (
    "the legs and the IMU disagree about the robot's motion, and no common wiring error explains it",
    "If the robot walks on a firm floor, check that the URDF is this robot's, and the joints' order, signs and zeros.",
)
LEANING = (
    "Gravity is {:.0f} degrees from the robot's up. Unless the robot is lying down, set imu_frame to a link with the "
    "sensor's axes."
)


class Health:
    def __init__(self, parameters: Parameters, robot: Robot, events: EventLog, intake: Intake, gate: Gate) -> None:
        self._robot, self._events, self._intake, self._gate = robot, events, intake, gate
        for warning in robot.warnings:
            events.warn_once(warning, warning)
        self._largest_error = parameters.max_expected_error
        self._listening_since_ns: int | None = None
        self._estimates = 0
        self._last: Estimate | None = None
        self._unsupported_frames = 0
        self._lapses: deque[Lapse] = deque(maxlen=MOST_LAPSES)
        self._step_time_s = 0.0
        self._gap_text = ""
        self._gap_shown_until = self._stepping_until = 0

    def record(self, frame: Frame, estimate: Estimate, step_time_s: float) -> None:
        self._estimates += 1
        self._step_time_s += (step_time_s - self._step_time_s) / min(self._estimates, STEP_TIME_FRAMES)
        self._last = estimate
        self._unsupported_frames = 0 if estimate.support is Support.FEET else self._unsupported_frames + 1
        if estimate.legs_move:
            self._stepping_until = self._estimates + GAP_SHOWN_FRAMES
        disagrees = self._gate.disagrees and estimate.legs_move and not estimate.support.is_lacking
        if lapse := DISAGREEMENT if disagrees else lapse_of(estimate, self._largest_error):
            self._note(*lapse)
        self._warn_of_the_imu(frame, estimate)
        if frame.skipped:
            self._gap_text = (
                f"A gap of {frame.skipped:.2f} s in the usable input ended at {frame.stamp_ns / SECOND_NS:.2f}. "
                "The motion in it is unknown, so the covariance has grown."
            )
            if self._estimates > self._gap_shown_until:
                self._events.notify(Level.WARN, self._gap_text)
            self._gap_shown_until = self._estimates + GAP_SHOWN_FRAMES

    def status(self, now_ns: int, learnt: Calibration | None, memory: Memory | None, lacks_latest: bool) -> Status:
        if self._listening_since_ns is None or now_ns < self._listening_since_ns:
            self._listening_since_ns = now_ns
        streams, last = (self._intake.imu, self._intake.joints), self._last
        imu, joints = (stream.status(now_ns, self._listening_since_ns) for stream in streams)
        topics = {streams[0].topic: imu, streams[1].topic: joints}
        errors = [f"'{topic}' is silent." for topic, stream in topics.items() if stream.silent]
        if fault := self._events.fault:
            errors.append(fault.text)
        warnings = [f"'{topic}' is late." for topic, stream in topics.items() if (stream.age_s or 0.0) > STALE_S]
        warnings += self._warnings()
        left, right = (weight > TRUSTED_WEIGHT for weight in (last.foot_weights.tolist() if last else (0.0, 0.0)))
        return Status(
            level=Level.ERROR if errors else Level.WARN if warnings else Level.OK,
            reason=" ".join(errors or warnings) or (NO_LATEST if lacks_latest else "Running."),
            imu=imu,
            joints=joints,
            dropped=dict(self._events.dropped),
            estimates=self._estimates,
            support=SUPPORT[left, right] if last else "unknown",
            step_time_s=self._step_time_s,
            joint_lag_s=self._gate.joint_lag,
            joint_clock_drift_s=self._intake.joints_moved_ns / SECOND_NS,
            calibration=self._described(learnt) if learnt else {},
            calibration_has_settled=learnt is not None and _has_settled(learnt),
            memory=memory.describe() if memory else "",
            steps_are_checked=self._gate.steps_are_checked,
            support_state=last.support if last else None,
            expected_error=last.expected_error if last else None,
            lapses=tuple(self._lapses),
            restarts=self._events.restarts,
        )

    def _note(self, what: str, cure: str) -> None:
        lapses, now_ns = self._lapses, self._events.now_ns or 0
        if lapses and lapses[-1].what == what and 0 <= now_ns - lapses[-1].end_ns < LAPSE_BREAK_NS:
            lapses[-1] = Lapse(lapses[-1].begin_ns, now_ns, what, cure)
        else:
            lapses.append(Lapse(now_ns, now_ns, what, cure))

    def _warn_of_the_imu(self, frame: Frame, estimate: Estimate) -> None:
        events, imu = self._events, self._intake.imu
        if estimate.ahrs_yaw_is_rejected:
            text = (
                "The heading that the IMU reports departs from the gyro's, as it does near steel. It is not followed."
            )
            events.warn_once("reported heading", text)
        if True in frame.clipped:
            sensor = "accelerometer" if frame.clipped[0] else "gyro"
            text = f"The {sensor} clips at the end of its range, so some motion is unknown. Set a wider range."
            events.warn_once(f"{sensor} clips", text)
        if imu.period_ns > SLOW_IMU * SECOND_NS and estimate.legs_move:
            events.warn_once(
                "slow IMU",
                f"'{imu.topic}' comes at only {SECOND_NS / imu.period_ns:.0f} Hz, which misses the footfalls "
                "and makes the velocity worse. Feed every message of the IMU, not one for each control step.",
            )

    def _warnings(self) -> list[str]:
        last, warnings = self._last, []
        if last is None:
            warnings.append("Waiting for the first half second of both topics.")
        elif last.support.is_lacking:
            seconds = self._unsupported_frames * FRAME_PERIOD
            warnings.append(f"No foot has given support for {seconds:.0f} s: the robot is {last.support.value}.")
        elif (expected := last.expected_error) and expected.next_metre > self._largest_error:
            warnings.append(
                f"The next metre may be off by {100 * expected.next_metre:.0f} cm, because {expected.cause.reason}. "
                f"{expected.cause.cure}"
            )
        elif expected and expected.turn_rate > UNKNOWN_BIAS:
            warnings.append(_sentence(*NEEDS_REST))
        gate = self._gate
        if gate.named:
            warnings.append(f"Poses go on until the next steps show whether this still holds: {gate.named.text}")
        elif gate.disagrees:
            warnings.append(_sentence(*DISAGREEMENT))
        elif gate.state is State.UNCHECKED and self._estimates < self._stepping_until:
            warnings.append(UNCHECKED.format("steps" if gate.steps_are_checked else "first steps"))
        if gate.lean:
            warnings.append(LEANING.format(math.degrees(gate.lean)))
        if self._estimates < self._gap_shown_until:
            warnings.append(self._gap_text)
        return [*warnings, *self._events.warnings.values()]

    def _described(self, learnt: Calibration) -> dict[str, str]:
        whole = dataclasses.replace(learnt, joint_lag=learnt.joint_lag + self._intake.joint_drift_ns / SECOND_NS)
        return describe_calibration(whole, self._robot.joint_names)


def lapse_of(estimate: Estimate, largest_error: float) -> tuple[str, str] | None:
    """What is wrong with the estimate, and what would help."""
    if estimate.support.is_lacking:
        return f"the robot is {estimate.support.value}", ""
    if (expected := estimate.expected_error) and expected.next_metre > largest_error:
        return f"the expected error is high, because {expected.cause.reason}", expected.cause.cure
    return NEEDS_REST if expected and expected.turn_rate > UNKNOWN_BIAS else None


def _sentence(what: str, cure: str) -> str:
    return f"{what[0].upper()}{what[1:]}. {cure}"


def _has_settled(learnt: Calibration) -> bool:
    strides, lag = learnt.sigmas.get("stride_errors"), learnt.sigmas.get("joint_lag")
    return strides is not None and lag is not None and bool(strides[0] < SETTLED_STRIDES and lag < SETTLED_LAG)
