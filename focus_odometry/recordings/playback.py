"""Feeding a recording to the intake, and deciding whether it is refused as a whole."""

import itertools
from collections.abc import Iterable, Iterator

from focus_odometry.errors import FocusError
from focus_odometry.estimation.intake.event_log import REFUSED_FRAMES, Fault
from focus_odometry.estimation.intake.intake import Intake
from focus_odometry.estimation.samples import ImuSample
from focus_odometry.recordings.bags.sensor_topics import Received

# Samples. Decoding, mending and estimating each run faster for a while on their own than taking turns.
BATCH = 200
# A wrong setting that has cost three seconds of frames ends a replay without waiting for the bag's end.
MOST_FRAMES_LOST_TO_A_SETTING = 150


class Refusal(FocusError):
    def __init__(self, fault: Fault) -> None:
        super().__init__(fault.text)
        self.fault = fault


def play(samples: Iterable[Received], intake: Intake) -> Iterator[None]:
    """Pauses after each batch, and at the end, for the caller to take what has come out.

    An outage, such as a frozen driver, only leaves a gap. Raises Refusal if a setting is wrong or most is unusable.
    """
    dropped, refused, lost_to_a_setting = intake.events.dropped, 0, 0
    remaining = iter(samples)
    while batch := list(itertools.islice(remaining, BATCH)):
        for sample, received_ns in batch:
            if isinstance(sample, ImuSample):
                intake.add_imu(sample, received_ns)
            else:
                intake.add_joints(sample, received_ns)
        fault = intake.fault
        if fault and fault.lasting:
            lost_to_a_setting += dropped[REFUSED_FRAMES] - refused
            if lost_to_a_setting > MOST_FRAMES_LOST_TO_A_SETTING:
                raise Refusal(fault)
        refused = dropped[REFUSED_FRAMES]
        yield
    intake.finish()
    fault = intake.fault
    if fault and (fault.lasting or dropped[REFUSED_FRAMES] >= intake.frame_count):
        raise Refusal(fault)
    if not intake.frame_count:
        raise FocusError("The two topics overlap too briefly to be checked. Record at least a second of both.")
    yield
