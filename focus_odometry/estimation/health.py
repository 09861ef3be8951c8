"""Summing up the input and the estimates as one level with a reason."""

from focus_odometry.estimation.estimate import Estimate, Support
from focus_odometry.estimation.framing.frame import FRAME_PERIOD, Frame
from focus_odometry.estimation.intake.intake import Intake
from focus_odometry.estimation.intake.readings import SECOND_NS
from focus_odometry.estimation.status import Level, Notice, Status

SUPPORT = {(True, True): "both", (True, False): "left", (False, True): "right", (False, False): "none"}
TRUSTED_WEIGHT = 0.5
# Long enough for a monitor at 1 Hz to show a gap.
GAP_SHOWN_FRAMES = 150
STALE_S = 0.5
STEP_TIME_FRAMES = 50


class Health:
    def __init__(self, intake: Intake) -> None:
        self._intake = intake
        self._listening_since_ns: int | None = None
        self._estimates = 0
        self._weights: list[float] | None = None
        self._support, self._unsupported_frames = Support.FEET, 0
        self._step_time_s = 0.0
        self._gap_text = ""
        self._gap_shown_until = 0

    def record(self, frame: Frame, estimate: Estimate, step_time_s: float) -> None:
        self._estimates += 1
        self._step_time_s += (step_time_s - self._step_time_s) / min(self._estimates, STEP_TIME_FRAMES)
        self._weights, self._support = estimate.foot_weights.tolist(), estimate.support
        self._unsupported_frames = 0 if estimate.support is Support.FEET else self._unsupported_frames + 1
        if estimate.ahrs_yaw_is_rejected:
            text = "The heading that the IMU reports leaves the gyro's, as it does near steel. It is then not followed."
            self._intake.events.warn_once("reported heading", text)
        if True in frame.clipped:
            sensor = "accelerometer" if frame.clipped[0] else "gyro"
            text = f"The {sensor} clips at the end of its range, so some motion is unknown. Set a wider range."
            self._intake.events.warn_once(f"{sensor} clips", text)
        if frame.skipped:
            self._gap_text = (
                f"A gap of {frame.skipped:.2f} s in the usable input ended at {frame.stamp_ns / SECOND_NS:.2f}. "
                "The motion in it is unknown, so the covariance has grown."
            )
            if self._estimates > self._gap_shown_until:
                self._intake.events.notify(Notice(Level.WARN, self._gap_text))
            self._gap_shown_until = self._estimates + GAP_SHOWN_FRAMES

    def status(self, now_ns: int) -> Status:
        if self._listening_since_ns is None or now_ns < self._listening_since_ns:
            self._listening_since_ns = now_ns
        streams = self._intake.imu, self._intake.joints
        imu, joints = (stream.status(now_ns, self._listening_since_ns) for stream in streams)
        topics = {streams[0].topic: imu, streams[1].topic: joints}
        errors = [f"'{topic}' is silent." for topic, stream in topics.items() if stream.silent]
        if fault := self._intake.events.fault:
            errors.append(fault.text)
        warnings = [f"'{topic}' is late." for topic, stream in topics.items() if (stream.age_s or 0.0) > STALE_S]
        warnings += self._warnings()
        level = Level.ERROR if errors else Level.WARN if warnings else Level.OK
        left, right = (weight > TRUSTED_WEIGHT for weight in self._weights or (0.0, 0.0))
        return Status(
            level=level,
            reason=" ".join(errors or warnings) or "Running.",
            imu=imu,
            joints=joints,
            dropped=dict(self._intake.events.dropped),
            estimates=self._estimates,
            support=SUPPORT[left, right] if self._weights else "unknown",
            step_time_s=self._step_time_s,
            joint_clock_drift_s=-self._intake.clocks.joints.drift_ns / SECOND_NS,
        )

    def _warnings(self) -> list[str]:
        warnings = []
        if not self._estimates:
            warnings.append("Waiting for the first half second of both topics.")
        if self._estimates < self._gap_shown_until:
            warnings.append(self._gap_text)
        if self._support.is_lacking:
            seconds = self._unsupported_frames * FRAME_PERIOD
            warnings.append(f"No foot has given support for {seconds:.0f} s: the robot is {self._support.value}.")
        return [*warnings, *self._intake.events.warnings.values()]
