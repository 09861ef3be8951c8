"""Bags of the makers' own messages, and the configurations that are shipped for them."""

import functools
import sqlite3

import numpy as np
import pytest
from maker_messages import Encoder, low_states
from rosbags import rosbag2
from walker import walk

from focus_odometry.errors import FocusError
from focus_odometry.estimation.odometry import Odometry
from focus_odometry.parameters import Parameters
from focus_odometry.parameters_file import load_parameters
from focus_odometry.recordings.playback import play
from focus_odometry.recordings.replay import replay

HG, BOOSTER = "unitree_hg/msg/LowState", "booster_interface/msg/LowState"
SHIPPED = ["agibot_x2", "booster_k1", "booster_t1", "engineai_pm01"]
SHIPPED += ["unitree_g1", "unitree_h1", "unitree_h1_2", "unitree_r1"]


def episode():
    return walk(3.0, imu_rate=500, joint_rate=500)


@functools.cache
def messages(type_name):
    return low_states(Encoder(), type_name, episode())


def settings():
    return Parameters(imu_topic="/lowstate", joint_states_topic="/lowstate", joint_names=episode().joint_names)


def write_bag(path, type_name, data):
    """With jittering arrival, and without definitions, as Humble records."""
    delays_ns = np.random.default_rng(0).exponential(2e6, len(data)).astype(np.int64)
    arrivals_ns = np.maximum.accumulate(episode().imu_stamps_ns + delays_ns)
    with rosbag2.Writer(path, version=8) as writer:
        connection = writer.add_connection("/lowstate", type_name, typestore=Encoder().store)
        for received_ns, each in zip(arrivals_ns.tolist(), data, strict=True):
            writer.write(connection, received_ns, each)
    database = sqlite3.connect(next(path.glob("*.db3")))
    database.executescript("DELETE FROM message_definitions")
    database.close()
    return path


def with_mode_pr(data):
    return [each[:12] + b"\1" + each[13:] for each in data]


@pytest.mark.parametrize("type_name", [HG, BOOSTER])
def test_a_low_state_gives_the_trajectory_of_the_standard_messages(tmp_path, type_name):
    standard = play(((sample, sample.stamp_ns) for sample in episode().samples()), Odometry(Parameters()))
    expected, notices = {estimate.stamp_ns: estimate.position for estimate in standard}, []
    estimates = list(replay(write_bag(tmp_path / "bag", type_name, messages(type_name)), settings(), notices.append))
    assert len(estimates) >= len(expected) - 1 and not notices
    assert max(np.linalg.norm(each.position - expected[each.stamp_ns]) for each in estimates) < 0.02


def test_a_bag_in_the_linkage_s_mode_is_refused(tmp_path):
    with pytest.raises(FocusError, match="'/lowstate' has mode_pr 1"):
        list(replay(write_bag(tmp_path / "bag", HG, with_mode_pr(messages(HG))), settings()))


def test_a_spell_in_the_linkage_s_mode_is_a_named_gap(tmp_path):
    data, notices = messages(HG), []
    bag = write_bag(tmp_path / "bag", HG, [*data[:600], *with_mode_pr(data[600:950]), *data[950:]])
    stamps_ns = np.array([estimate.stamp_ns for estimate in replay(bag, settings(), notices.append)])
    seconds = (stamps_ns - episode().imu_stamps_ns[0]) * 1e-9
    assert seconds.max() > 2.9 and not np.any((seconds > 1.25) & (seconds < 1.85))
    assert any("350 message(s)" in notice.text and "mode_pr 1" in notice.text for notice in notices)


def test_without_joint_names_the_parameter_is_named(tmp_path):
    with pytest.raises(FocusError, match=r"without names.*joint_names"):
        list(replay(write_bag(tmp_path / "bag", HG, messages(HG)), settings().updated({"joint_names": ""})))


@pytest.mark.parametrize("text", ["[a, _, _, b]", "a,_,_,b", "a _ _ b", "['a', '', \"\", \"b\"]", "[a, _, _, b,]"])
def test_joint_names_as_people_type_them(tmp_path, text):
    (tmp_path / "robot.yaml").write_text(f"joint_names: {text}")
    assert load_parameters(tmp_path / "robot.yaml").joint_names == ("a", "_", "_", "b")
    assert load_parameters(None, [f"joint_names:={text}"]).joint_names == ("a", "_", "_", "b")


@pytest.mark.parametrize(("names", "cause"), [("a, b, a", "'a' 2 times"), ("a, ...", "first"), ([["a"]], "a list")])
def test_wrong_joint_names_are_refused(names, cause):
    with pytest.raises(FocusError, match=cause):
        Parameters(joint_names=names)


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_configuration_names_both_legs_alike(name):
    names = [each.lower() for each in load_parameters(name).joint_names]
    names = [each for each in names if any(part in each for part in ("hip", "knee", "ankle"))]
    left = [each[5:] if "left" in each else each[4:-2] for each in names if "left" in each or each.endswith("_l")]
    right = [each[6:] if "right" in each else each[4:-2] for each in names if "right" in each or each.endswith("_r")]
    assert left == right and len(left) == (5 if name == "unitree_h1" else 6)
