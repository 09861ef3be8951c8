"""When the next frame can be complete, so that the node sleeps until then.

Waking a Python process costs more than handling a message. Ten samples taken in one go need half the CPU
of ten wake-ups, and none of them could have been published sooner.
"""

from collections import deque

from focus_odometry.estimation.frame import FRAME_PERIOD_NS

# The node is awake this long before a frame is due, for the sleep's overshoot and the sensors' jitter.
WAKE_EARLY_NS = 1_000_000
REMEMBERED_FRAMES = 25


class Pacer:
    """Times are on any one steady clock; stamps are the sensors'."""

    def __init__(self) -> None:
        self.has_new_frame = False
        self._delays_ns: deque[int] = deque(maxlen=REMEMBERED_FRAMES)
        self._stamp_ns = 0

    def note_frame(self, stamp_ns: int, completed_ns: int) -> None:
        self._delays_ns.append(completed_ns - stamp_ns)
        self._stamp_ns = stamp_ns
        self.has_new_frame = True

    def rest(self, now_ns: int) -> float:
        """Seconds to sleep, always less than a frame: the next one may come as early as any recent one did."""
        due_ns = self._stamp_ns + FRAME_PERIOD_NS + min(self._delays_ns)
        return max(due_ns - WAKE_EARLY_NS - now_ns, 0) * 1e-9
