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
                if node.pacer.has_new_frame:
                    _rest(node.pacer, executor)
                else:
                    executor.spin_once(timeout_sec=SPIN_TIMEOUT)


def _rest(pacer: Any, executor: Any) -> None:
    """Take a waiting sample, or if there is none, sleep until the next frame is nearly due."""
    samples = pacer.samples
    executor.spin_once(timeout_sec=0.0)
    if pacer.samples == samples:
        pacer.has_new_frame = False
        time.sleep(pacer.rest(time.monotonic_ns()))


if __name__ == "__main__":
    main()
