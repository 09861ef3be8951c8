"""Where the intake's stages say what they dropped and what the user should know."""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from focus_odometry.estimation.status import Level, Notice

REFUSED_FRAMES = "frames: refused"
OR_ELSE = ", or else "


class Fault(NamedTuple):
    """A reason to give no pose."""

    cause: str
    """Names the kind, while the figures in `text` may change."""
    text: str
    lasting: bool = True
    """False if later input may yet show the settings to be right, as when a lying robot gets up."""

    @property
    def advice(self) -> list[str]:
        """The NAME:=VALUE assignments that `text` proposes first."""
        return re.findall(r"\w+:=[\w/^.-]*\w", self.text.partition(OR_ELSE)[0])


class EventLog:
    def __init__(self, on_notice: Callable[[Notice], None]) -> None:
        self.dropped: Counter[str] = Counter()
        self.warnings: dict[str, str] = {}
        self.notify = on_notice

    def warn_once(self, cause: str, text: str) -> None:
        if cause not in self.warnings:
            self.warnings[cause] = text
            self.notify(Notice(Level.WARN, text))
