"""Receive times in place of stamps that a driver never set."""

from collections.abc import Callable
from typing import Generic, TypeVar

from focus_odometry.estimation.intake.event_log import EventLog
from focus_odometry.estimation.samples import ImuSample, JointSample

# A simulation's clock really starts at zero, and a coarse one stays there for a few samples.
MOST_REAL_ZEROS = 25

Sample = TypeVar("Sample", ImuSample, JointSample)


class ZeroStamps(Generic[Sample]):
    def __init__(
        self, emit: Callable[[Sample, int], None], events: EventLog, offset_ns: int, use_receive: bool
    ) -> None:
        """`offset_ns` is added to header stamps."""
        self._emit: Callable[[Sample, int], None] = emit
        self._events = events
        self._offset_ns = offset_ns
        self._use_receive = use_receive
        self._zeros: list[tuple[Sample, int]] = []
        self._zero_count = 0

    def add(self, sample: Sample, received_ns: int) -> None:
        if self._use_receive:
            self._emit(sample._replace(stamp_ns=received_ns), received_ns)
        elif sample.stamp_ns:
            if self._zero_count:
                self._zero_count = 0
                self._release(on_receive_time=False)
            if self._offset_ns:
                sample = sample._replace(stamp_ns=sample.stamp_ns + self._offset_ns)
            self._emit(sample, received_ns)
        else:
            self._zero_count += 1
            self._zeros.append((sample, received_ns))
            if self._zero_count > MOST_REAL_ZEROS:
                self._events.warn_once(
                    "zero stamps", "Header stamps are zero, so receive times are used. Stamp them in the driver."
                )
                self._release(on_receive_time=True)

    def _release(self, on_receive_time: bool) -> None:
        for sample, received_ns in self._zeros:
            self._emit(sample._replace(stamp_ns=received_ns if on_receive_time else self._offset_ns), received_ns)
        self._zeros.clear()
