"""The node: reads its parameters and the URDF, then runs the odometry, or stays up to say why it cannot."""

import time
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import String

from focus_odometry.errors import FocusError
from focus_odometry.estimation.status import Level, Notice
from focus_odometry.parameters_file import NODE_NAME
from focus_odometry.ros.diagnostics import Diagnostics
from focus_odometry.ros.live_odometry import LiveOdometry
from focus_odometry.ros.node_parameters import declare_parameters
from focus_odometry.ros.sensor_input import FIRST_SILENCE

REPORT_PERIOD = 1.0
POLL_PERIOD = 0.25
# As robot_state_publisher offers it.
DESCRIPTION_QOS = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class FocusNode(Node):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(NODE_NAME, automatically_declare_parameters_from_overrides=True)
        self._diagnostics = Diagnostics(self)
        self.live: LiveOdometry | None = None
        self._refusal: str | None = None
        self._started_at = time.monotonic()
        try:
            self._settings = declare_parameters(self)
        except FocusError as error:
            self._refuse(error)
        else:
            if self._settings.urdf:
                self._start(None)
            else:
                topic = self._settings.robot_description_topic
                self.create_subscription(String, topic, self._on_description, DESCRIPTION_QOS)
        # A simulated clock may stand still, and the node must still be able to say so.
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(REPORT_PERIOD, self._report, clock=steady)
        self.create_timer(POLL_PERIOD, self._poll, clock=steady)

    def _on_description(self, message: Any) -> None:
        if self.live is None:
            self._start(message.data)

    def _start(self, urdf: str | None) -> None:
        try:
            self.live = LiveOdometry(self, self._settings, urdf, self._diagnostics)
        except FocusError as error:
            self._refuse(error)

    def _refuse(self, error: FocusError) -> None:
        self._refusal = str(error)
        self._report()

    def _poll(self) -> None:
        if self.live:
            self.live.poll()

    def _report(self) -> None:
        if self.live:
            self.live.report()
        else:
            self._diagnostics.publish([Notice(Level.ERROR, self._refusal) if self._refusal else self._no_urdf()])

    def _no_urdf(self) -> Notice:
        topic = self.resolve_topic_name(self._settings.robot_description_topic)
        if time.monotonic() - self._started_at < FIRST_SILENCE:
            return Notice(Level.WARN, f"Waiting for the URDF on '{topic}'.")
        return Notice(
            Level.ERROR,
            f"No URDF has come on '{topic}'. Start robot_state_publisher, or set urdf or robot_description_topic.",
        )
