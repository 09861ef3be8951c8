"""The installed programs in processes of their own, and a robot's side of their topics.

Nothing here depends on the machine's speed: every wait is for an event.
"""

import contextlib
import itertools
import signal
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile
from walker import walk

from focus_odometry.estimation.messages import stamp_ns
from focus_odometry.estimation.samples import ImuSample
from focus_odometry.estimation.status import Level
from focus_odometry.parameters import Parameters
from focus_odometry.ros.demo.sample_player import SamplePlayer

CHECKOUT = Path(__file__).parents[2]
TIMEOUT = 60.0
SECOND_NS = 1_000_000_000
DEFAULTS = Parameters()
# At the walk's rates, fewer messages than Fast DDS queues, so that none is lost however slow the node is.
LARGEST_LEAD_NS = 1_400_000_000
# The last frames wait for samples that never come.
TAIL_NS = 100_000_000


def short_walk():
    return walk(4.0, imu_rate=200, joint_rate=100)


class Workspace(NamedTuple):
    programs: Path
    environment: dict[str, str]


def build_workspace(folder, *options):
    subprocess.check_output(["colcon", "build", "--base-paths", CHECKOUT, *options], cwd=folder)
    sourced = subprocess.check_output(["sh", "-c", ". install/local_setup.sh && env -0"], cwd=folder, text=True)
    environment = dict(line.split("=", 1) for line in sourced.split("\0") if line)
    return Workspace(folder / "install/focus_odometry/lib/focus_odometry", environment)


def poses_of(messages):
    """Rows of x, y, z and the quaternion."""
    poses = [(message.pose.pose.position, message.pose.pose.orientation) for message in messages]
    return np.array([(point.x, point.y, point.z, turn.x, turn.y, turn.z, turn.w) for point, turn in poses])


def xyz(vector):
    return np.array((vector.x, vector.y, vector.z))


class Report(NamedTuple):
    level: Level
    message: str
    values: dict[str, str]


class Program:
    def __init__(self, command, environment, log_path):
        self._log_path = log_path
        with log_path.open("w") as log:
            self.process = subprocess.Popen(
                command, env=environment, cwd=log_path.parent, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    @property
    def log(self):
        return self._log_path.read_text()

    def interrupt(self):
        """Ctrl-C. Returns the exit status."""
        self.process.send_signal(signal.SIGINT)
        with contextlib.suppress(subprocess.TimeoutExpired):
            return self.process.wait(TIMEOUT)
        self.process.kill()
        return self.process.wait()


class Bench:
    def __init__(self, workspace, folder):
        self.workspace, self.folder = workspace, folder
        self.node = rclpy.create_node("bench")
        self.programs = []
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self._numbers = itertools.count()
        self._reports = {}
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._keep_report, 10)

    def close(self):
        endings = [(program.interrupt(), program.log) for program in self.programs]
        self._executor.shutdown()
        self.node.destroy_node()
        for status, log in endings:
            assert status == 0 and "Traceback" not in log, log

    def run(self, *command):
        log_path = self.folder / f"{next(self._numbers)}.log"
        environment = {**self.workspace.environment, "ROS_LOG_DIR": str(self.folder)}
        self.programs.append(Program(command, environment, log_path))
        return self.programs[-1]

    def start_node(self, *ros_arguments, **parameters):
        assignments = itertools.chain(*(("-p", f"{name}:={value}") for name, value in parameters.items()))
        return self.run(self.workspace.programs / "focus_node", "--ros-args", *ros_arguments, *assignments)

    def wait_for(self, condition):
        deadline = time.monotonic() + TIMEOUT
        while not (result := condition()):
            is_running = all(program.process.poll() is None for program in self.programs)
            assert is_running and time.monotonic() < deadline, (self._reports, *(each.log for each in self.programs))
            self._executor.spin_once(timeout_sec=0.02)
        return result

    def report(self, condition=lambda _: True, node="/focus_odometry"):
        """The next report on /diagnostics that meets the condition."""
        self._reports.pop(node, None)
        self.wait_for(lambda: node in self._reports and condition(self._reports[node]))
        return self._reports[node]

    def report_saying(self, *texts):
        return self.report(lambda report: all(text in report.message for text in texts))

    def record(self, message_type, topic, publishers=1):
        """The list to which the topic's messages are added."""
        messages = []
        self.node.create_subscription(message_type, topic, messages.append, QoSProfile(depth=1000))
        self.wait_for(lambda: self.node.count_publishers(topic) >= publishers)
        return messages

    def publisher(self, message_type, topic, qos=10):
        publisher = self.node.create_publisher(message_type, topic, qos)
        self.wait_for(publisher.get_subscription_count)
        return publisher

    def call(self, service_type, name, **fields):
        client = self.node.create_client(service_type, name)
        self.wait_for(client.service_is_ready)
        answer = client.call_async(service_type.Request(**fields))
        self.wait_for(answer.done)
        return answer.result()

    def _keep_report(self, message):
        for status in message.status:
            values = {each.key: each.value for each in status.values}
            self._reports[status.hardware_id] = Report(Level(status.level[0]), status.message, values)


class Driver:
    """Publishes both sensors best-effort, and keeps what comes back on odom."""

    def __init__(self, bench, namespace="", imu_topic=DEFAULTS.imu_topic, joint_topic=DEFAULTS.joint_states_topic):
        self._bench, self._node_name = bench, f"{namespace}/focus_odometry"
        self.player = SamplePlayer(bench.node, imu_topic, joint_topic)
        self.odometry = bench.record(Odometry, f"{namespace}/odom")

    def connect(self, samples):
        """Repeat each stream's first sample until the node has heard both: best-effort has no other handshake."""
        firsts = {isinstance(sample, ImuSample): sample for sample in reversed(samples)}
        timer = self._bench.node.create_timer(0.1, lambda: self.send(firsts.values()))
        counts = ("imu messages", "joints messages")
        self._bench.report(lambda report: all(int(report.values.get(key, 0)) for key in counts), self._node_name)
        self._bench.node.destroy_timer(timer)

    def send(self, samples):
        for sample in samples:
            self.player.publish(sample)

    def play(self, samples):
        """As fast as the node answers. Returns the messages on odom that came meanwhile."""
        count = len(self.odometry)

        def answered_ns():
            return stamp_ns(self.odometry[-1]) if len(self.odometry) > count else samples[0].stamp_ns

        def wait_until_answered(wanted_ns):
            self._bench.wait_for(lambda: answered_ns() >= wanted_ns)

        for sample in samples:
            wait_until_answered(sample.stamp_ns - LARGEST_LEAD_NS)
            self.player.publish(sample)
        wait_until_answered(samples[-1].stamp_ns - TAIL_NS)
        return self.odometry[count:]

    def walk(self, samples=None):
        samples = samples or list(short_walk().samples())
        self.connect(samples)
        return self.play(samples)

    @contextlib.contextmanager
    def streaming(self, samples):
        """Publish in real time while the bench waits, for what the node says once a second."""
        remaining = iter(samples)
        timer = self._bench.node.create_timer(0.02, lambda: self.send(itertools.islice(remaining, 6)))
        yield remaining
        self._bench.node.destroy_timer(timer)
