import errno
import os
from contextlib import ExitStack, contextmanager

import pytest
from click.testing import CliRunner
from walker import walk

from focus_odometry.atomic import all_or_nothing, atomic_file, atomic_folder
from focus_odometry.cli.main import cli
from focus_odometry.errors import FocusError
from focus_odometry.recordings import estimate_files
from focus_odometry.recordings.episodes.bag import write_episode_bag

FULL = OSError(errno.ENOSPC, "No space left on device")


@contextmanager
def writer(path, fails):
    """A small file meets the full disk only when it is closed."""
    with atomic_file(path) as draft:
        draft.write_text("new")
        yield
        if fails:
            raise FULL


def write_all(folder, failing=None):
    with all_or_nothing(), ExitStack() as stack:
        stack.enter_context(writer(folder / "a.tum", failing == "a.tum"))
        stack.enter_context(writer(folder / "new" / "b.csv", failing == "b.csv"))
        stack.enter_context(atomic_folder(folder / "bag", lambda _: True)).mkdir()


def contents(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_text() for path in folder.rglob("*")}


@pytest.fixture
def earlier(tmp_path):
    (tmp_path / "bag").mkdir()
    for name in ("a.tum", "bag/bag.mcap"):
        (tmp_path / name).write_text("earlier")
    return contents(tmp_path)


def test_outputs_appear_together(tmp_path, earlier):
    write_all(tmp_path)
    assert contents(tmp_path) == {"a.tum": "new", "new": False, "new/b.csv": "new", "bag": False}


@pytest.mark.parametrize("failing", ["a.tum", "b.csv"])
def test_one_full_disk_changes_no_output(tmp_path, earlier, failing):
    with pytest.raises(FocusError, match=f"{failing}': No space"):
        write_all(tmp_path, failing)
    assert contents(tmp_path) == earlier


@pytest.mark.parametrize("failing", range(5))
def test_a_rename_that_fails_undoes_those_before_it(tmp_path, earlier, failing, monkeypatch):
    calls, replace = iter(range(100)), os.replace

    def flaky(old, new):
        if next(calls) == failing:
            raise FULL
        replace(old, new)

    monkeypatch.setattr(os, "replace", flaky)
    with pytest.raises(FocusError, match="No space"):
        write_all(tmp_path)
    assert contents(tmp_path) == earlier


def test_replay_writes_all_its_outputs_or_none(tmp_path, monkeypatch):
    @contextmanager
    def first_disk_is_full(path):
        with atomic_file(path) as draft:
            yield draft
            if path.suffix == ".tum":
                raise FULL

    monkeypatch.setattr(estimate_files, "atomic_file", first_disk_is_full)
    monkeypatch.chdir(tmp_path)
    write_episode_bag(tmp_path / "walk", walk(2.0, imu_rate=200))
    (tmp_path / "b.csv").write_text("earlier")
    result = CliRunner().invoke(cli, ["replay", "walk", "-o", "a.tum", "-o", "b.csv"])
    assert "Cannot write 'a.tum'" in str(result.exception)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["b.csv", "walk"]
    assert (tmp_path / "b.csv").read_text() == "earlier"
