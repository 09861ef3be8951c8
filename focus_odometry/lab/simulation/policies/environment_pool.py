"""Environments on every core. The experience comes back through a file that all the processes map."""

import functools
import math
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from focus_odometry.arrays import Array
from focus_odometry.lab.simulation.policies.controller import Policy, Style
from focus_odometry.lab.simulation.policies.environment import Environment, experience_type
from focus_odometry.parallel import worker_pool

TICKS_A_ROUND = 24
Collect = Callable[[Policy, Array], tuple[dict[str, Array], dict[str, float]]]


@contextmanager
def environment_pool(style: Style, robots: int, workers: int, seed: tuple[int, ...]) -> Iterator[Collect]:
    """Gives a function from a policy and its noise to a round's experience and each kind's falls a tick.

    The round returned is the one begun by the call before, so that the robots run while the caller learns.
    """
    share = math.ceil(robots / workers)
    with ExitStack() as stack:
        path = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "experience"
        experience = np.memmap(path, experience_type(share), "w+", shape=(workers, TICKS_A_ROUND + 1))
        # A pool of one keeps its robots from round to round.
        pools = [stack.enter_context(worker_pool(1)) for _ in range(workers)]

        jobs: list[Future[tuple[Counter[str], Counter[str]]]] = []

        def begin(policy: Policy, noise: Array) -> None:
            jobs[:] = (
                pool.submit(_collect, policy, noise, path, worker, share, style, seed)
                for worker, pool in enumerate(pools)
            )

        def collect(policy: Policy, noise: Array) -> tuple[dict[str, Array], dict[str, float]]:
            if not jobs:
                begin(policy, noise)
            counts = zip(*(job.result() for job in jobs), strict=True)
            tick_counts, falls = (sum(own, Counter[str]()) for own in counts)
            fields = {name: np.concatenate(list(experience[name]), axis=1) for name in experience.dtype.names or ()}
            begin(policy, noise)
            return fields, {kind: falls[kind] / count for kind, count in tick_counts.items()}

        yield collect


def _collect(
    policy: Policy, noise: Array, path: Path, worker: int, robots: int, style: Style, seed: tuple[int, ...]
) -> tuple[Counter[str], Counter[str]]:
    environment, experience = _own_environment(path, worker, robots, style, seed)
    return environment.collect(policy, noise, experience)


@functools.cache
def _own_environment(
    path: Path, worker: int, robots: int, style: Style, seed: tuple[int, ...]
) -> tuple[Environment, Array]:
    experience = np.asarray(np.memmap(path, experience_type(robots))).reshape(-1, TICKS_A_ROUND + 1)
    return Environment(robots, style, np.random.default_rng([*seed, worker])), experience[worker]
