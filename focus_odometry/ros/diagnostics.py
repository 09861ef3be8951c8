"""The node's state on /diagnostics and in the log."""

from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from focus_odometry.errors import printable
from focus_odometry.estimation.status import Level, Notice, Status, StreamStatus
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
            values=[KeyValue(key=key, value=value) for key, value in (_values(status) if status else {}).items()],
        )
        message = DiagnosticArray(status=[report])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)


def _values(status: Status) -> dict[str, str]:
    return {
        **_stream_values("imu", status.imu),
        **_stream_values("joints", status.joints),
        "dropped samples": str(sum(status.dropped.values())),
        **{f"dropped, {cause}": str(count) for cause, count in status.dropped.items()},
        "estimates": str(status.estimates),
        "support": status.support,
        "step time (ms)": f"{status.step_time_s * 1e3:.3f}",
        **{f"calibration, {part}": text for part, text in status.calibration.items()},
    }


def _stream_values(name: str, stream: StreamStatus) -> dict[str, str]:
    return {
        f"{name} messages": str(stream.received),
        f"{name} rate (Hz)": f"{stream.rate_hz:.1f}",
        f"{name} age (s)": "never received" if stream.age_s is None else f"{stream.age_s:.3f}",
        f"{name} longest gap (s)": f"{stream.longest_gap_s:.3f}",
    }
