"""Outputs that appear whole or not at all."""

import os
import signal
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from types import FrameType

from focus_odometry.errors import FocusError

# `kill`, and a terminal or an SSH connection that closes. Windows lacks the second.
ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Gives a path of the same name to write to. It replaces `path` only if the block succeeds."""
    if path.is_dir():
        raise FocusError(f"'{path}' is a folder. Name a file to write.")
    if path.exists() and not path.is_file():
        raise FocusError(f"'{path}' is not a regular file. Name a file to write.")
    # A rename would pass over this protection.
    if path.exists() and not path.stat().st_mode & 0o222:
        raise FocusError(f"'{path}' is read-only. Choose another name.")
    with _staged(path) as draft:
        yield draft


@contextmanager
def atomic_folder(path: Path, may_replace: Callable[[Path], bool] = lambda _: False) -> Iterator[Path]:
    """Gives a path of the same name at which to create a folder. It becomes `path` only if the block succeeds.

    A folder with something in it is replaced only if `may_replace` knows it as an earlier output.
    """
    if path.exists() and not (path.is_dir() and (not any(path.iterdir()) or may_replace(path))):
        raise FocusError(f"'{path}' exists and is not an earlier output of this kind. Choose another name.")
    with _staged(path) as draft:
        yield draft


@contextmanager
def all_or_nothing() -> Iterator[None]:
    """The outputs that are written in this block appear together when it ends, or none of them does."""
    with ExitStack() as cleanup:
        batch = _Batch(cleanup)
        token = _OPEN_BATCH.set(batch)
        try:
            yield
        finally:
            _OPEN_BATCH.reset(token)
        batch.publish()


def require_apart(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse an output that is an input or another output, or a folder that holds one."""
    taken = [path.resolve() for path in inputs]
    # The deepest first, so that each folder is compared with the outputs inside it.
    for output in sorted(outputs, key=lambda path: -len(path.resolve().parts)):
        target = output.resolve()
        for other in taken:
            if other.is_relative_to(target) or (target.exists() and other.exists() and target.samefile(other)):
                raise FocusError(f"Writing '{output}' would overwrite '{other}'. Choose another name.")
        taken.append(target)


@dataclass
class _Batch:
    cleanup: ExitStack
    unfinished: list[Path] = field(default_factory=list)
    finished: list[tuple[Path, Path]] = field(default_factory=list)
    """Each output as the user named it, and its draft."""

    def publish(self) -> None:
        """If one rename fails, those before it are undone."""
        with ExitStack() as undo:
            for path, draft in self.finished:
                target, earlier = path.resolve(), draft.with_name(f"{draft.name}.earlier")
                # A lone file is replaced in one step.
                is_set_aside = target.exists() and (target.is_dir() or len(self.finished) > 1)
                for old, new in [(target, earlier)] * is_set_aside + [(draft, target)]:
                    with _naming([path]):
                        os.replace(old, new)
                    undo.callback(os.replace, new, old)
            undo.pop_all()


_OPEN_BATCH: ContextVar[_Batch | None] = ContextVar("batch", default=None)


@contextmanager
def _staged(path: Path) -> Iterator[Path]:
    with ExitStack() as cleanup:
        shared = _OPEN_BATCH.get()
        batch = shared or _Batch(cleanup)
        with _naming([path]):
            draft = batch.cleanup.enter_context(_draft(path))
        batch.unfinished.append(path)
        # A write that fails does not say to which of the open files.
        with _naming(batch.unfinished):
            yield draft
        batch.unfinished.remove(path)
        batch.finished.append((path, draft))
        if not shared:
            batch.publish()


@contextmanager
def _naming(paths: list[Path]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        names = " or ".join(f"'{path}'" for path in paths)
        raise FocusError(f"Cannot write {names}: {error.strerror or error}.") from None


@contextmanager
def _draft(path: Path) -> Iterator[Path]:
    """In a hidden folder beside the target, so that renaming it is one step."""
    target = path.resolve()
    new_folders = [folder for folder in target.parents if not os.path.exists(folder)]
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with _unwind_on_signals(), tempfile.TemporaryDirectory(prefix=".partial-", dir=target.parent) as folder:
            yield Path(folder) / path.absolute().name
    finally:
        # Those that hold an output are not empty, and stay.
        with suppress(OSError):
            for new_folder in new_folders:
                new_folder.rmdir()


@contextmanager
def _unwind_on_signals() -> Iterator[None]:
    """By default these end Python without unwinding, which would leave the draft behind."""

    def leave(number: int, _: FrameType | None) -> None:
        raise SystemExit(128 + number)

    is_main = threading.current_thread() is threading.main_thread()
    unhandled = [number for number in ENDING_SIGNALS if is_main and signal.getsignal(number) == signal.SIG_DFL]
    for number in unhandled:
        signal.signal(number, leave)
    try:
        yield
    finally:
        for number in unhandled:
            signal.signal(number, signal.SIG_DFL)
