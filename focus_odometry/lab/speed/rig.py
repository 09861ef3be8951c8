"""The node and its probes as processes that talk over DDS on loopback."""

import contextlib
import itertools
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.errors import FocusError
from focus_odometry.lab.speed.processes import POLL_SECONDS, Child, scratch_folder
from focus_odometry.ros.isolation import isolated_environment
from focus_odometry.ros.names import DEMO_TOPICS

START_TIMEOUT = 60.0


class Rig:
    def __init__(self, stack: contextlib.ExitStack) -> None:
        self._stack = stack
        self._folder = stack.enter_context(scratch_folder())
        self._children: list[Child] = []
        self._feeds = itertools.count()
        self.probe("listen", self._folder)
        self.wait_until((self._folder / "odom").exists)

    def node(self, *assignments: str) -> Child:
        """Each is NAME:=VALUE."""
        topics = (f"{name}:={topic}" for name, topic in DEMO_TOPICS.items())
        options = itertools.chain(*(("-p", assignment) for assignment in (*topics, *assignments)))
        return self.start("focus_odometry.ros.main", "--ros-args", *options)

    def probe(self, role: str, *arguments: object) -> Child:
        return self.start("focus_odometry.lab.speed.probes", role, *arguments)

    def feed(self, imu_rate: int, joint_rate: int, subscribers: int, *options: str) -> tuple[Child, Path]:
        """Returns once it is sending. The folder holds its logs, `imu` and `joints`."""
        folder = self._folder / f"feed{next(self._feeds)}"
        folder.mkdir()
        feeder = self.probe("feed", folder, imu_rate, joint_rate, subscribers, *options)
        self.wait_until(lambda: any(log.stat().st_size for log in folder.iterdir()))
        return feeder, folder

    def kill(self, child: Child) -> None:
        self._children.remove(child)
        child.kill()

    def hears_node(self) -> bool:
        """Until DDS has introduced the two, the listener misses poses that the node does publish."""
        return (self._folder / "heard").exists()

    def odometry(self) -> Array:
        return read_log(self._folder / "odom")

    def wait_until(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + START_TIMEOUT
        while not condition():
            if time.monotonic() > deadline:
                raise FocusError(f"The benchmark's processes did not find each other in {START_TIMEOUT:g} s.")
            self.run_for(POLL_SECONDS)

    def run_for(self, seconds: float) -> None:
        time.sleep(seconds)
        if any(child.has_ended() for child in self._children):
            raise FocusError("A process of the benchmark was stopped.")

    def start(self, module: str, *arguments: object) -> Child:
        child = self._stack.enter_context(Child(module, *arguments, environment=isolated_environment()))
        self._stack.callback(child.stop)
        self._children.append(child)
        return child


@contextlib.contextmanager
def running_rig() -> Iterator[Rig]:
    with contextlib.ExitStack() as stack:
        yield Rig(stack)


def read_log(path: Path) -> Array:
    """Rows of a stamp and the time at which its message was sent or arrived, in nanoseconds."""
    return np.fromfile(path, np.int64).reshape(-1, 2)
