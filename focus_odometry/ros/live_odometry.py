"""`Odometry` between its topics and services."""

import time
from typing import Any

from geometry_msgs.msg import PoseWithCovarianceStamped
from std_srvs.srv import Trigger

from focus_odometry.errors import FocusError
from focus_odometry.estimation.frame import FRAME_RATE
from focus_odometry.estimation.odometry import Odometry
from focus_odometry.estimation.samples import PoseSample, ReceivedOrPose
from focus_odometry.estimation.status import Level, Notice
from focus_odometry.parameters import Parameters
from focus_odometry.ros.diagnostics import Diagnostics
from focus_odometry.ros.memory_saver import MemorySaver
from focus_odometry.ros.outputs import Outputs
from focus_odometry.ros.pacer import Pacer
from focus_odometry.ros.pose_topic import PoseTopic
from focus_odometry.ros.republisher import Republisher
from focus_odometry.ros.sensor_input import SensorInputs

NO_CLOCK = Notice(Level.WARN, "use_sim_time is true, but nothing has come on /clock. Publish it, or set it to false.")


class LiveOdometry:
    def __init__(self, node: Any, parameters: Parameters, urdf: str | None, diagnostics: Diagnostics) -> None:
        self._odometry = Odometry(parameters, urdf, on_notice=diagnostics.log)
        self._diagnostics = diagnostics
        self.pacer = Pacer()
        self.waiting: list[ReceivedOrPose] = []
        """What the subscriptions have taken since the last `estimate`."""
        self._is_running = False
        self._clock = node.get_clock()
        self._gives_frames = parameters.output_rate == FRAME_RATE
        self._outputs = Outputs(node, parameters, self._odometry.body)
        node.create_service(Trigger, "~/reset", self._reset)
        self.memory_saver = MemorySaver(node, self._odometry.memory, diagnostics.log)
        node.create_subscription(PoseWithCovarianceStamped, "set_pose", self._set_pose, 10)
        self.inputs = SensorInputs(node, parameters, self.waiting.extend)
        self._poses = None
        if parameters.pose_topic:
            self._poses = PoseTopic(node, parameters.pose_topic, self._take_pose)
        self._republisher = Republisher(node, parameters, self._odometry.robot) if parameters.republish_rate else None
        diagnostics.log(
            Notice(
                Level.OK,
                f"Method {parameters.method}: from {self.inputs.names} "
                f"to '{self._outputs.odom_topic}', in the frame '{self._outputs.odom_frame}'.",
            )
        )

    def poll(self) -> None:
        """Call this a few times a second."""
        self.inputs.poll()
        self._outputs.poll()
        if self._republisher:
            is_wanted = self._republisher.poll(self.inputs.imu_is_a_makers)
            self._odometry.watch_samples(self._republisher.take if is_wanted else None)
        if self._poses:
            self._poses.poll()

    def report(self) -> None:
        now_ns = self._clock.now().nanoseconds
        problems, status = self.inputs.report(self._odometry.status(now_ns), self._odometry.refusal)
        warnings = [*self._outputs.warnings(), *(self._poses.warnings() if self._poses else ())]
        problems += [Notice(Level.WARN, text) for text in warnings]
        problems += [Notice(Level.OK, text) for text in (self._republisher.notes() if self._republisher else ())]
        if not now_ns:
            problems.append(NO_CLOCK)
        self._diagnostics.publish(problems, status)
        # Otherwise the log's last line could be an error that has long been over.
        was_running, self._is_running = self._is_running, status.estimates > 0 and status.level < Level.ERROR
        if self._is_running and not was_running:
            text = f"Running: poses are being published on '{self._outputs.odom_topic}'. {status.memory}"
            self._diagnostics.log(Notice(Level.OK, text.strip()))

    def estimate(self) -> None:
        """Run the samples that are waiting through the odometry, and publish what comes of them."""
        taken_ns = time.monotonic_ns()
        estimates = self._odometry.add(self.waiting, work_ahead=False)
        self.waiting.clear()
        for estimate in estimates:
            self._outputs.publish(estimate)
        if self._republisher:
            self._republisher.publish()
        # The slow work follows the poses. Between fast ones, only a piece of it fits.
        while estimates and self._odometry.work_ahead() and self._gives_frames:
            pass
        # A rest would falsify the times of arrival.
        if estimates and self._gives_frames and not self._odometry.is_timed_by_arrival:
            self.pacer.note_frame(estimates[-1].stamp_ns, taken_ns)

    def _take_pose(self, pose: PoseSample) -> None:
        self.waiting.append((pose, self._clock.now().nanoseconds))

    def _reset(self, _: Any, response: Any) -> Any:
        try:
            self._odometry.reset()
            self.inputs.clear_counts()
        except FocusError as error:
            response.success, response.message = False, f"The odometry was not reset. {error}"
        else:
            response.success, response.message = True, "The odometry starts afresh at the origin."
        self._diagnostics.log(Notice(Level.OK if response.success else Level.WARN, response.message))
        return response

    def _set_pose(self, message: Any) -> None:
        frame, odom_frame = message.header.frame_id.lstrip("/"), self._outputs.odom_frame
        point, turn = message.pose.pose.position, message.pose.pose.orientation
        try:
            if frame not in ("", odom_frame):
                raise FocusError(f"It is in the frame '{frame}'; give it in '{odom_frame}'.")
            covariance = message.pose.covariance.reshape(6, 6)
            self._odometry.set_pose((point.x, point.y, point.z), (turn.x, turn.y, turn.z, turn.w), covariance)
        except FocusError as error:
            self._diagnostics.log(Notice(Level.WARN, f"The pose on set_pose was ignored. {error}"))
        else:
            self._diagnostics.log(Notice(Level.OK, f"The pose was set to ({point.x:g}, {point.y:g}, {point.z:g})."))
