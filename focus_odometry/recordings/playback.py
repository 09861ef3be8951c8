"""Feeding a recording to the odometry or to its intake alone, and deciding whether it is refused as a whole."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Protocol, TypeVar

from focus_odometry.errors import FocusError
from focus_odometry.estimation.checks.gate import Gate
from focus_odometry.estimation.event_log import REFUSED_FRAMES, EventLog, log_notice
from focus_odometry.estimation.frame import Frame
from focus_odometry.estimation.intake.intake import Intake, Item
from focus_odometry.estimation.intake.readings import SECOND_NS, Restart
from focus_odometry.estimation.kinematics.robot import Robot
from focus_odometry.estimation.samples import Received, ReceivedOrPose
from focus_odometry.estimation.status import CLOCK_OFFSET, Fault
from focus_odometry.parameters import Parameters

# Samples. Decoding, mending and estimating each run faster for a while on their own than taking turns.
BATCH = 1000
# A wrong setting that has cost three seconds of frames ends a replay without waiting for the bag's end.
MOST_FRAMES_LOST_TO_A_SETTING = 150

Output = TypeVar("Output")


class Consumer(Protocol[Output]):
    events: EventLog

    def add(self, samples: Iterable[ReceivedOrPose]) -> list[Output]: ...

    def finish(self) -> list[Output]: ...


class Refusal(FocusError):
    def __init__(self, fault: Fault) -> None:
        super().__init__(fault.text)
        self.fault = fault


def play(
    samples: Iterable[ReceivedOrPose], consumer: Consumer[Output], after_batch: Callable[[int], None] = lambda _: None
) -> Iterator[Output]:
    """Raises Refusal if a setting is wrong or most is unusable. An outage only leaves a gap.

    `after_batch` gets the last time of arrival, at least once in each second of the recording.
    """
    events, batches = consumer.events, _batches(samples)
    for batch in batches:
        outputs = consumer.add(batch)
        if (fault := events.fault) and events.frames_lost_to_a_setting > MOST_FRAMES_LOST_TO_A_SETTING:
            # To the checks of the steps, a second clock looks like a shorter lag, or like another fault.
            if events.may_have_two_clocks:
                for rest in batches:
                    consumer.add(rest)
                consumer.finish()
            raise Refusal(events.fault if events.fault and events.fault.cause == CLOCK_OFFSET else fault)
        yield from outputs
        after_batch(batch[-1][1])
    outputs = consumer.finish()
    if events.fault and (events.fault.lasting or events.dropped[REFUSED_FRAMES] >= events.passed_frames):
        raise Refusal(events.fault)
    if not events.passed_frames:
        raise FocusError(
            "The two topics overlap too briefly to be checked. Record at least a second of both, on one clock."
        )
    yield from outputs


def _batches(samples: Iterable[ReceivedOrPose]) -> Iterator[list[ReceivedOrPose]]:
    for _, second in itertools.groupby(samples, key=lambda received: received[1] // SECOND_NS):
        yield from iter(partial(_first, second), [])


def _first(samples: Iterator[ReceivedOrPose]) -> list[ReceivedOrPose]:
    return list(itertools.islice(samples, BATCH))


class _CheckedIntake:
    def __init__(self, parameters: Parameters, robot: Robot) -> None:
        self.events = EventLog(log_notice)
        self._intake = Intake(parameters, robot, self.events)
        self._gate = Gate(parameters, robot, self.events)

    def add(self, samples: Iterable[ReceivedOrPose]) -> list[Item]:
        return [item for item in self._gate.admit(self._intake.add(samples)) if self._is_kept(item)]

    def finish(self) -> list[Item]:
        return [*filter(self._is_kept, itertools.chain(self._gate.admit(self._intake.finish()), self._gate.finish()))]

    def _is_kept(self, item: Item) -> bool:
        return isinstance(item, Restart) or (isinstance(item, Frame) and not self._gate.refuses)


def frames_of(samples: Iterable[Received], parameters: Parameters, robot: Robot) -> list[Frame]:
    """The frames that the node's estimator would get from these samples."""
    checked = list(play(samples, _CheckedIntake(parameters, robot)))
    if any(isinstance(item, Restart) for item in checked):
        raise FocusError("Time jumps back in the recording. Split it there.")
    return [frame for frame in checked if isinstance(frame, Frame)]
