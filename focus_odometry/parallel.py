"""Independent tasks on every core, with a progress bar."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from tqdm import tqdm

from focus_odometry.errors import FocusError

Task = TypeVar("Task")
Result = TypeVar("Result")


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def worker_pool(count: int) -> ProcessPoolExecutor:
    """Its processes have one BLAS thread each, and leave Ctrl-C to their parent."""
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    return ProcessPoolExecutor(
        count, multiprocessing.get_context("spawn"), signal.signal, (signal.SIGINT, signal.SIG_IGN)
    )


def parallel_map(
    function: Callable[[Task], Result], tasks: Sequence[Task], description: str, jobs: int | None = None
) -> list[Result]:
    """The results, in order. `jobs` is the number of processes; with 1, the work stays in this one."""
    jobs = min(jobs or core_count(), len(tasks))
    if jobs <= 1:
        return list(map(function, tqdm(tasks, description, disable=None)))
    others = set(multiprocessing.active_children())
    with worker_pool(jobs) as pool:
        try:
            futures = [pool.submit(function, task) for task in tasks]
            return [future.result() for future in tqdm(futures, description, disable=None)]
        except BrokenProcessPool:
            raise FocusError("A worker process died, perhaps for lack of memory. Try fewer --jobs.") from None
        except BaseException:
            # After a fault or Ctrl-C, the pool would first finish tasks that take minutes.
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()
            raise
