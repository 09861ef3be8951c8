"""A bag's estimates, streamed."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from focus_odometry.estimation.estimate import Estimate
from focus_odometry.estimation.odometry import Odometry, log_notice
from focus_odometry.estimation.status import Level, Notice
from focus_odometry.parameters import Parameters
from focus_odometry.recordings.bag import Bag
from focus_odometry.recordings.bag_input import BagInput, Received
from focus_odometry.recordings.playback import Refusal, play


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
    for _ in play(samples, odometry.intake):
        estimates = odometry.take_estimates()
        count += len(estimates)
        if odometry.estimator_fault and 2 * count < odometry.intake.frame_count:
            raise Refusal(odometry.estimator_fault)
        yield from estimates
