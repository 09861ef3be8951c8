"""Saving the robot's memory beside the estimator: now and then, on request, and at the end."""

import concurrent.futures
from collections.abc import Callable
from typing import Any

from rclpy.clock import Clock, ClockType
from std_srvs.srv import Trigger

from focus_odometry.errors import FocusError
from focus_odometry.estimation.memory import Memory
from focus_odometry.estimation.status import Level, Notice

# In seconds: between two saves, and the longest that the service may hold up the poses for its answer.
PERIOD = 30.0
LONGEST_WAIT = 0.2


class MemorySaver:
    def __init__(self, node: Any, memory: Memory | None, log: Callable[[Notice], None]) -> None:
        self._memory, self._log, self._has_warned = memory, log, False
        self._saved = memory and memory.calibration
        self._thread = concurrent.futures.ThreadPoolExecutor(1)
        self._saving: concurrent.futures.Future[str | None] | None = None
        node.create_service(Trigger, "~/save_memory", self._on_request)
        if memory:
            node.create_timer(PERIOD, self._save_if_changed, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def close(self) -> None:
        self._saving = None
        self._save_if_changed()
        self._thread.shutdown()

    def _save_if_changed(self) -> None:
        if (
            self._memory
            and self._memory.calibration is not self._saved
            and (self._saving is None or self._saving.done())
        ):
            self._saving = self._thread.submit(self._save, self._memory)

    def _save(self, memory: Memory) -> str | None:
        """Why it failed, if it did."""
        calibration = memory.calibration
        try:
            memory.save()
        except FocusError as error:
            if not self._has_warned:
                self._log(Notice(Level.WARN, f"What the robot has learnt was not saved. {error}"))
            self._has_warned = True
            return str(error)
        self._saved = calibration
        return None

    def _on_request(self, _: Any, response: Any) -> Any:
        failure: str | None = "The parameter memory_file names no file."
        if self._memory:
            self._saving = self._thread.submit(self._save, self._memory)
            try:
                failure = self._saving.result(LONGEST_WAIT)
            except concurrent.futures.TimeoutError:
                failure = "The disk is slow, and the memory is still being saved."
        response.success, response.message = failure is None, failure or "The memory was saved."
        return response
