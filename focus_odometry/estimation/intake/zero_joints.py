"""Dropping the all-zero states of a second publisher, usually joint_state_publisher."""

from collections.abc import Callable

from focus_odometry.estimation.intake.journal import Journal
from focus_odometry.estimation.intake.readings import Drop
from focus_odometry.estimation.samples import JointSample

# A simulated robot can really stand at exactly zero. Then nothing else comes for this long,
ALONE_NS = 300_000_000
ALONE_SAMPLES = 15
MOST_WAITING = 400
# and it came there smoothly, from within this many radians.
NEAR_ZERO = 0.02
CAUSE = "all zero, from a second publisher"


class ZeroJoints:
    """One for each set of joints that comes in a message of its own."""

    def __init__(self, emit: Callable[[JointSample, int], None], drop: Drop, journal: Journal, topic: str) -> None:
        self._emit = emit
        self._drop = drop
        self._journal = journal
        self._topic = topic
        self._last_real: JointSample | None = None
        self._zeros: list[tuple[JointSample, int]] = []
        self._zeros_are_real = False

    def add(self, sample: JointSample, received_ns: int) -> None:
        if any(sample.positions):
            if self._zeros:
                self._reject(len(self._zeros))
                self._zeros.clear()
            self._last_real, self._zeros_are_real = sample, False
            self._emit(sample, received_ns)
        elif self._zeros_are_real:
            self._emit(sample, received_ns)
        elif self._last_real is not None and max(map(abs, self._last_real.positions)) > NEAR_ZERO:
            self._reject(1)
        else:
            self._zeros.append((sample, received_ns))
            span_ns = abs(sample.stamp_ns - self._zeros[0][0].stamp_ns)
            if len(self._zeros) >= (ALONE_SAMPLES if span_ns >= ALONE_NS else MOST_WAITING):
                self._zeros_are_real = True
                for zero in self._zeros:
                    self._emit(*zero)
                self._zeros.clear()

    def _reject(self, count: int) -> None:
        self._drop(CAUSE, count)
        # Zeros once, before the first real state, are only a driver starting up.
        if self._last_real is not None:
            self._journal.warn_once(
                CAUSE,
                f"All-zero joint states are mixed into '{self._topic}' and are dropped. "
                "Stop the second publisher, which is often joint_state_publisher.",
            )
