"""The `focus_node` executable."""

import gc
import time
from typing import TYPE_CHECKING, Any

from focus_odometry.ros.process import SPIN_TIMEOUT, executor_of, ros_process

if TYPE_CHECKING:
    from focus_odometry.ros.live_odometry import LiveOdometry

# Samples. A node that is far behind still publishes as it goes.
LARGEST_BATCH = 100


def main() -> None:
    with ros_process() as stop:
        from focus_odometry.ros.node import FocusNode

        node = FocusNode()
        with executor_of(node) as executor:
            # What has been loaded stays, so the garbage collector need never walk it again.
            gc.freeze()
            while not stop.is_set():
                if node.live and node.live.pacer.has_new_frame:
                    _rest(node.live, executor)
                else:
                    executor.spin_once(timeout_sec=SPIN_TIMEOUT)
                    if node.live and node.live.waiting:
                        node.live.estimate()
            if node.live:
                node.live.memory_saver.close()


def _rest(live: "LiveOdometry", executor: Any) -> None:
    """Unless the node is behind, sleep until the next frame is nearly due."""
    live.pacer.has_new_frame = False
    _catch_up(live, executor)
    if not live.pacer.has_new_frame:
        time.sleep(live.pacer.rest(time.monotonic_ns()))
        _catch_up(live, executor)


def _catch_up(live: "LiveOdometry", executor: Any) -> None:
    """Take all that has come, and only then estimate: taking turns would cost each its place in the caches."""
    count = -1
    while count < len(live.waiting) < LARGEST_BATCH:
        count = len(live.waiting)
        executor.spin_once(timeout_sec=0.0)
    if live.waiting:
        live.estimate()


if __name__ == "__main__":
    main()
