"""Child processes, and what Linux says they cost."""

import contextlib
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from focus_odometry.errors import FocusError

POLL_SECONDS = 0.02


class Child:
    """`python -m module arguments`. Use it as a context manager: it is killed at the end."""

    def __init__(self, module: str, *arguments: object, environment: Mapping[str, str] | None = None) -> None:
        self._module = module
        self._output = tempfile.TemporaryFile("w+")  # noqa: SIM115
        command = [sys.executable, "-m", module, *map(str, arguments)]
        self._process = subprocess.Popen(command, env=environment, stdout=self._output, stderr=self._output)

    def __enter__(self) -> "Child":
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        self._output.close()

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def stop(self) -> None:
        """Let it end in good order, so that DDS tidies up after it."""
        self._process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(timeout=5.0)

    def has_ended(self) -> bool:
        """An ended child is left unreaped, so that its CPU time can still be read."""
        ending = os.waitid(os.P_PID, self._process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        if ending and ending.si_status:
            self._output.seek(0)
            last_line = self._output.read().strip().rpartition("\n")[2]
            raise FocusError(f"The benchmark's process {self._module} failed: {last_line}")
        return ending is not None

    def cpu_seconds(self) -> float:
        """Of all its threads. The fields are utime and stime of proc(5)."""
        fields = self._read("stat").rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def megabytes(self, field: str = "VmRSS") -> float:
        """Resident memory now, or with `VmHWM` at its peak. Zero once it has ended."""
        found = re.search(rf"{field}:\s*(\d+) kB", self._read("status"))
        return int(found[1]) * 1024e-6 if found else 0.0

    def _read(self, name: str) -> str:
        return Path(f"/proc/{self._process.pid}/{name}").read_text()


class Cost(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    peak_megabytes: float


def cost_of(module: str, *arguments: object) -> Cost:
    """Run a process to its end. Its peak memory is polled: getrusage would count this process's own."""
    started, peak = time.monotonic(), 0.0
    with Child(module, *arguments) as child:
        while not child.has_ended():
            peak = max(peak, child.megabytes("VmHWM"))
            time.sleep(POLL_SECONDS)
        return Cost(child.cpu_seconds(), time.monotonic() - started, peak)


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="focus-odometry-") as folder:
        yield Path(folder)
