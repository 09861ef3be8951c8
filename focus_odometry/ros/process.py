"""The life of a ROS process: start, the fastest executor there is, and a quiet end on Ctrl-C."""

import contextlib
import signal
import sys
import threading
from collections.abc import Iterator
from typing import Any

from focus_odometry.errors import FocusError

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
# How long a spin may block before the process looks whether it should stop.
SPIN_TIMEOUT = 0.1


@contextlib.contextmanager
def ros_process() -> Iterator[threading.Event]:
    """Gives an event that is set on Ctrl-C. Import the heavy modules inside, so that an early Ctrl-C is quiet too."""
    stop = threading.Event()
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: stop.set())
    try:
        import rclpy
        from rclpy.signals import SignalHandlerOptions
    except ModuleNotFoundError:
        sys.exit("error: This needs ROS 2. Source its setup.bash, or use `focus-odometry replay`, which needs none.")
    try:
        # rclpy's own handlers would shut the context down under a callback that is still publishing.
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        sys.exit(f"error: {' '.join(str(error).split())}")
    try:
        yield stop
    except FocusError as error:
        sys.exit(f"error: {error}")
    finally:
        # A terminal and `ros2 launch` each send their own Ctrl-C.
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        rclpy.try_shutdown()


@contextlib.contextmanager
def executor_of(node: Any) -> Iterator[Any]:
    """An executor that serves `node`. The node is destroyed at the end."""
    try:
        from rclpy.experimental import EventsExecutor as Executor
    except ImportError:  # Humble and early Jazzy.
        from rclpy.executors import SingleThreadedExecutor as Executor
    executor = Executor()
    executor.add_node(node)
    try:
        yield executor
    finally:
        executor.shutdown()
        node.destroy_node()
