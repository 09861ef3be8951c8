"""The node's state on /diagnostics and in the log."""

from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from focus_odometry.errors import printable
from focus_odometry.estimation.status import Level, Notice, Status
from focus_odometry.ros.names import full_name


class Diagnostics:
    def __init__(self, node: Any) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._logged: list[Notice] = []

    def log(self, notice: Notice) -> None:
        # rclpy allows one severity for each line of code that logs.
        if notice.level == Level.ERROR:
            self._node.get_logger().error(printable(notice.text))
        elif notice.level == Level.WARN:
            self._node.get_logger().warning(printable(notice.text))
        else:
            self._node.get_logger().info(printable(notice.text))

    def publish(self, problems: list[Notice], status: Status | None = None) -> None:
        """`problems` are those that only the node can see. Each is logged when it arises."""
        for problem in problems:
            if problem not in self._logged:
                self.log(problem)
        self._logged = problems

        notices = [*problems, Notice(status.level, status.reason)] if status else problems
        level = max(notice.level for notice in notices)
        worst_first = sorted(notices, key=lambda notice: -notice.level)
        texts = [notice.text for notice in worst_first if notice.text and (notice.level or not level)]
        name = full_name(self._node.get_namespace(), self._node.get_name())
        report = DiagnosticStatus(
            level=bytes([level]),
            name=f"{name.lstrip('/')}: odometry",
            hardware_id=name,
            message=" ".join(texts),
            values=[KeyValue(key=key, value=value) for key, value in (status.values() if status else {}).items()],
        )
        message = DiagnosticArray(status=[report])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)
