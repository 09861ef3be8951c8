"""A bag's estimates, streamed."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.intake.intake import Intake
from focus_odometry.estimation.odometry import Odometry, log_notice
from focus_odometry.estimation.status import Level, Notice
from focus_odometry.parameters import Parameters
from focus_odometry.recordings.bags.bag import Bag
from focus_odometry.recordings.bags.sensor_topics import BagInput, Received
from focus_odometry.recordings.playback import Refusal, play

# The estimator runs faster on many frames in a row, while its network stays in the processor's cache.
RUN_FRAMES = 100


def replay(
    path: Path | str,
    parameters: Parameters,
    on_notice: Callable[[Notice], None] = log_notice,
    progress: str | None = None,
) -> Iterator[Estimate]:
    """A refusal raises FocusError, and then the estimates before it are void. `progress` labels a progress bar."""
    with Bag(path) as bag:
        source = BagInput(bag, parameters)
        odometry = Odometry(parameters, source.urdf, on_notice)
        try:
            yield from replay_samples(source.samples(progress), odometry)
        finally:
            for warning in bag.warnings:
                on_notice(Notice(Level.WARN, warning))
    if counts := odometry.status().describe_dropped():
        on_notice(Notice(Level.WARN, f"Dropped: {counts}."))


def replay_samples(samples: Iterable[Received], odometry: Odometry) -> Iterator[Estimate]:
    count = 0
    for _ in _runs(samples, odometry.intake):
        estimates = odometry.take_estimates()
        count += len(estimates)
        if odometry.estimator_fault and 2 * count < odometry.intake.frame_count:
            raise Refusal(odometry.estimator_fault)
        yield from estimates


def _runs(samples: Iterable[Received], intake: Intake) -> Iterator[None]:
    """Pauses when enough frames wait, when a fault begins or ends, so that it is announced, and at the end."""
    taken, fault = 0, intake.fault
    for _ in play(samples, intake):
        if intake.frame_count - taken >= RUN_FRAMES or intake.fault != fault:
            taken, fault = intake.frame_count, intake.fault
            yield
    yield
