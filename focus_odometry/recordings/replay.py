"""A bag's estimates, streamed."""

from collections.abc import Callable, Iterator
from pathlib import Path

from focus_odometry.errors import FocusError
from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.event_log import log_notice
from focus_odometry.estimation.odometry import Odometry
from focus_odometry.estimation.output.schedule import Schedule
from focus_odometry.estimation.status import Level, Notice, Status
from focus_odometry.parameters import Parameters
from focus_odometry.recordings.bags.bag import Bag
from focus_odometry.recordings.bags.sensor_topics import BagInput
from focus_odometry.recordings.lapses import lapse_notices
from focus_odometry.recordings.playback import play


def replay(
    path: Path | str,
    parameters: Parameters,
    on_notice: Callable[[Notice], None] = log_notice,
    progress: str | None = None,
    on_end: Callable[[Status], None] = lambda status: None,
    on_status: Callable[[Status], None] | None = None,
) -> Iterator[Estimate]:
    """A refusal raises FocusError, and then the estimates before it are void. `progress` labels a progress bar.

    `on_status` is called about once in each second of the bag.
    """
    with Bag(path) as bag:
        source = BagInput(bag, parameters)
        odometry = Odometry(parameters, source.urdf, on_notice)
        seconds, first_ns = Schedule(1.0), None

        def report(now_ns: int) -> None:
            if on_status and seconds.is_due(now_ns):
                on_status(odometry.status(now_ns))

        try:
            for estimate in play(source.samples_and_poses(progress), odometry, report):
                first_ns = estimate.stamp_ns if first_ns is None else first_ns
                yield estimate
        finally:
            for warning in bag.warnings:
                on_notice(Notice(Level.WARN, warning))
    if odometry.memory:
        try:
            odometry.save_memory()
        except FocusError as error:
            on_notice(Notice(Level.WARN, f"What the robot has learnt was not saved. {error}"))
    on_end(status := odometry.status())
    for notice in lapse_notices(status, first_ns or 0):
        on_notice(notice)
    if counts := status.describe_dropped():
        on_notice(Notice(Level.WARN, f"Some samples were dropped: {counts}."))
