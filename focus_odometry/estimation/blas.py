"""Keeping NumPy's linear algebra on the calling thread.

The matrices are tiny. BLAS's other threads would only spin, and on a busy computer a product would wait tens of
milliseconds for them. The limit holds for the whole process, so it is lifted again for the user's own work.
"""

import threading

from threadpoolctl import ThreadpoolController


class OneThreadLock:
    """A reentrant lock. While it is held, each BLAS that was loaded before it was made has one thread."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        libraries = ThreadpoolController().select(user_api="blas").lib_controllers
        # threadpoolctl's own context manager costs four times as much, and this runs for every sample.
        self._libraries = [each for each in libraries if each.get_num_threads() != 1]
        self._earlier_counts: list[list[int]] = []

    def __enter__(self) -> None:
        self._lock.acquire()
        self._earlier_counts.append([each.get_num_threads() for each in self._libraries])
        for each in self._libraries:
            each.set_num_threads(1)

    def __exit__(self, *_: object) -> None:
        for each, count in zip(self._libraries, self._earlier_counts.pop(), strict=True):
            if count > 1:  # One may have been another odometry's limit, which must not be left in force.
                each.set_num_threads(count)
        self._lock.release()
