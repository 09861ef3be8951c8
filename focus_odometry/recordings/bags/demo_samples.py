"""A bag's sensor samples in memory, to be published: by default those of the bundled walk."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from focus_odometry.estimation.samples import ImuSample, JointSample
from focus_odometry.parameters import Parameters
from focus_odometry.recordings.bags.bag import Bag
from focus_odometry.recordings.bags.sensor_topics import BagInput
from focus_odometry.resources import DEMO_BAG, resource_path


def demo_samples(path: Path | None = None) -> list[ImuSample | JointSample]:
    with Bag(path or resource_path(DEMO_BAG)) as bag:
        samples = BagInput(bag, Parameters()).samples()
        return [sample for sample, _ in samples if isinstance(sample, ImuSample | JointSample)]


def restamped(samples: Sequence[ImuSample | JointSample], start_ns: int) -> Iterator[ImuSample | JointSample]:
    """The same samples, moved in time so that the first is at `start_ns`."""
    shift_ns = start_ns - samples[0].stamp_ns
    return (sample._replace(stamp_ns=sample.stamp_ns + shift_ns) for sample in samples)
