"""Where each stage says what it dropped, what the user should know, and why it refuses."""

import logging
from collections import Counter
from collections.abc import Callable

from focus_odometry.errors import printable
from focus_odometry.estimation.status import Fault, Level, Notice

REFUSED_FRAMES = "frames: refused"
# Of several faults, that of the first stage here is shown: it may be the cause of the others.
STAGES = ("messages", "clocks", "checks", "imu", "joints", "estimator")
LOG_LEVELS = {Level.OK: logging.INFO, Level.WARN: logging.WARNING, Level.ERROR: logging.ERROR}


def log_notice(notice: Notice) -> None:
    logging.getLogger("focus_odometry").log(LOG_LEVELS[notice.level], printable(notice.text))


class EventLog:
    def __init__(self, on_notice: Callable[[Notice], None]) -> None:
        self._on_notice = on_notice
        self.clear()

    def clear(self) -> None:
        self.dropped: Counter[str] = Counter()
        self.warnings: dict[str, str] = {}
        self._ended: set[str] = set()
        self.fault: Fault | None = None
        self.now_ns: int | None = None
        """The stamp of the frame that is being worked on."""
        self.passed_frames = self.restarts = 0
        self.frames_lost_to_a_setting = 0
        self.may_have_two_clocks = False
        """The streams' stamps began far apart. Only a recording's end tells that from a topic that started late."""
        self._faults: dict[str, Fault | None] = dict.fromkeys(STAGES)

    def notify(self, level: Level, text: str) -> None:
        self._on_notice(Notice(level, text, self.now_ns))

    def warn_once(self, cause: str, text: str) -> None:
        if cause not in self.warnings:
            self.warnings[cause] = text
            self.notify(Level.WARN, text)

    def warn_while(self, cause: str, holds: bool, text: str) -> None:
        """The log gets the warning once, and the status has it only while it holds."""
        if holds and cause in self._ended:
            self.warnings.setdefault(cause, text)
        elif holds:
            self.warn_once(cause, text)
        elif self.warnings.pop(cause, None):
            self._ended.add(cause)

    def report(self, stage: str, fault: Fault | None) -> None:
        """Gives one notice when a refusal begins, changes its cause or ends."""
        if fault is self._faults[stage]:
            return
        self._faults[stage] = fault
        old, new = self.fault, next(filter(None, self._faults.values()), None)
        self.fault = new
        if new and not (old and (old.cause, old.lasting) == (new.cause, new.lasting)):
            self.notify(Level.ERROR, new.text)
        elif old and not new:
            self.notify(Level.OK, "The input is no longer refused.")

    def refuse_frames(self, count: int, had_passed: bool = False) -> None:
        """`had_passed` is for a stage after the gate."""
        self.passed_frames -= count * had_passed
        self.dropped[REFUSED_FRAMES] += count
        if self.fault and self.fault.lasting:
            self.frames_lost_to_a_setting += count
