"""Worker processes for the simulator, one to a core."""

import multiprocessing
import os
import signal
from concurrent.futures import ProcessPoolExecutor


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def worker_pool(count: int) -> ProcessPoolExecutor:
    """Its processes have one BLAS thread each, and leave Ctrl-C to their parent."""
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    return ProcessPoolExecutor(
        count, multiprocessing.get_context("spawn"), signal.signal, (signal.SIGINT, signal.SIG_IGN)
    )
