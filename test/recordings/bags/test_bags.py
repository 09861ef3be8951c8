"""Every form of a bag gives the same samples."""

import contextlib
import shutil
import sqlite3

import faults
import pytest
from odometry_runs import walk_stream
from sample_bags import IMU_TOPIC, write_bag

from focus_odometry.errors import FocusError
from focus_odometry.estimation.samples import JointSample
from focus_odometry.parameters import Parameters
from focus_odometry.recordings.bags.bag import Bag
from focus_odometry.recordings.bags.sensor_topics import BagInput

STREAM = faults.changed(JointSample, lambda sample: JointSample(sample[0], *map(tuple, sample[1:])))(
    walk_stream()[:1500]
)
SHORT = STREAM[:150]


def read(path, **settings):
    with Bag(path) as bag:
        samples = list(BagInput(bag, Parameters(**settings)).samples())
    return sorted(samples, key=lambda item: (item[1], isinstance(item[0], JointSample))), bag.warnings


def storage_file(folder):
    (file,) = (file for file in folder.iterdir() if file.name != "metadata.yaml")
    return file


@pytest.mark.parametrize(
    ("storage", "compression"),
    [("mcap", None), ("mcap", "storage"), ("mcap", "file"), *(("sqlite3", mode) for mode in (None, "file", "message"))],
)
def test_a_folder_or_a_bare_file(tmp_path, storage, compression):
    folder = write_bag(tmp_path / "bag", SHORT, storage, compression)
    for path in (folder, folder / "metadata.yaml", storage_file(folder)):
        assert read(path) == (SHORT, [])


@pytest.mark.parametrize("makers_type", [False, True])
def test_a_ros_1_bag(tmp_path, makers_type):
    assert read(write_bag(tmp_path / "old.bag", SHORT, "ros1", makers_type=makers_type)) == (SHORT, [])


@pytest.mark.parametrize("makers_type", [False, True])
def test_humbles_bags_have_no_definitions(tmp_path, makers_type):
    folder = write_bag(tmp_path / "bag", SHORT, "sqlite3", makers_type=makers_type)
    with contextlib.closing(sqlite3.connect(storage_file(folder))) as database:
        database.executescript(
            "DROP TABLE message_definitions; ALTER TABLE topics DROP COLUMN type_description_hash;"
            "UPDATE schema SET schema_version = 3;"
        )
    assert read(folder) == (SHORT, [])


def test_the_makers_joint_type(tmp_path):
    assert read(write_bag(tmp_path / "bag", SHORT, makers_type=True)) == (SHORT, [])


def test_a_covariance_of_minus_one_means_no_orientation(tmp_path):
    stream = faults.no_orientation(SHORT)
    assert read(write_bag(tmp_path / "bag", stream)) == (stream, [])


def test_other_topics_are_not_decoded(tmp_path):
    camera = ("/camera", "sensor_msgs/msg/Image", b"not a message")
    assert read(write_bag(tmp_path / "bag", SHORT, extra=[camera])) == (SHORT, [])


def test_split_files_without_metadata_are_read_in_order(tmp_path):
    folder = tmp_path / "bag"
    folder.mkdir()
    for number, part in ((9, SHORT[:60]), (10, SHORT[60:])):
        shutil.move(storage_file(write_bag(tmp_path / str(number), part)), folder / f"walk_{number}.mcap")
    with Bag(folder) as bag:
        assert [at for _, at in BagInput(bag, Parameters()).samples()] == [at for _, at in SHORT]
    assert "no usable metadata.yaml" in bag.warnings[0]


@pytest.mark.parametrize("padding", [b"", bytes(4096)], ids=["cut", "then zeros"])
@pytest.mark.parametrize(
    ("storage", "compression"), [("mcap", None), ("mcap", "storage"), ("mcap", "file"), ("sqlite3", None)]
)
def test_a_cut_file_is_read_up_to_the_cut(tmp_path, storage, compression, padding):
    file = storage_file(write_bag(tmp_path / "bag", STREAM, storage, compression))
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 2 // 3 // 4096 * 4096] + padding)
    samples, warnings = read(file.parent)
    assert len(STREAM) / 3 < len(samples) < len(STREAM)
    assert samples[:-2] == STREAM[: len(samples) - 2]
    (warning,) = warnings
    assert f"ended at {samples[-1][1] * 1e-9:.3f}" in warning


@pytest.mark.parametrize("name", ["x.mcap", "x.db3", "x.bag", "x.db3.zstd", "x.txt"])
@pytest.mark.parametrize("content", [b"", b"not a bag" * 100])
def test_a_file_that_is_no_bag(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(FocusError, match=name):
        read(tmp_path / name)


def test_a_missing_topic_is_refused_with_the_choices(tmp_path):
    folder = write_bag(tmp_path / "bag", SHORT)
    with pytest.raises(FocusError, match=f"no topic '/imu'. Set imu_topic .*: {IMU_TOPIC}$"):
        read(folder, imu_topic="/imu")
    with pytest.raises(FocusError, match="has no messages"):
        read(write_bag(tmp_path / "silent", faults.gap(JointSample, 0.0, 9.0)(SHORT)))
