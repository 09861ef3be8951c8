"""What the gate asks of a check."""

from abc import ABC, abstractmethod
from enum import Enum

from focus_odometry.estimation.checks.window import Window
from focus_odometry.estimation.event_log import EventLog
from focus_odometry.estimation.frame import Frame
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.status import Fault
from focus_odometry.parameters import Parameters


class Verdict(Enum):
    PASS = "pass"
    DOUBT = "doubt"
    """Hold the frames until more of them have come."""


class Check(ABC):
    """A check lasts from one long gap in the input to the next, since a restarted driver may be another one."""

    takes_long = False

    def __init__(self, parameters: Parameters, robot: Robot, events: EventLog) -> None:
        self._parameters = parameters
        self._robot = robot
        self._events = events

    def is_alarmed(self, frame: Frame) -> bool:
        """Sees every frame, so it must be cheap. True asks for a review before the frame goes out."""
        return False

    def is_usual(self, frame: Frame) -> bool:
        """Whether this frame alone looks sound. After a break, it stands in for the review until there is one."""
        return True

    @abstractmethod
    def review(self, window: Window) -> Verdict | Fault: ...

    def mend(self, frame: Frame) -> Frame:
        """The frame, or a copy without what the check has found to be wrong and dispensable."""
        return frame
