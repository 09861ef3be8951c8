"""The `focus_node` executable."""

import time
from typing import Any

from focus_odometry.ros.process import SPIN_TIMEOUT, executor_of, ros_process


def main() -> None:
    with ros_process() as stop:
        from focus_odometry.ros.node import FocusNode

        node = FocusNode()
        with executor_of(node) as executor:
            while not stop.is_set():
                executor.spin_once(timeout_sec=SPIN_TIMEOUT)
                if node.pacer.has_new_frame:
                    _rest(node.pacer, executor)


def _rest(pacer: Any, executor: Any) -> None:
    """Sleep until the next frame is nearly due, unless samples are waiting."""
    pacer.has_new_frame = False
    samples = pacer.samples
    executor.spin_once(timeout_sec=0.0)
    if pacer.samples == samples:
        time.sleep(pacer.rest(time.monotonic_ns()))


if __name__ == "__main__":
    main()
