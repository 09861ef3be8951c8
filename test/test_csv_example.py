"""examples/csv_to_bag.py, on logs as they are really saved."""

import runpy
from pathlib import Path

import numpy as np
import pytest
import walker

from focus_odometry.parameters import Parameters
from focus_odometry.recordings.bags.bag import Bag
from focus_odometry.recordings.replay import replay

EXAMPLE = runpy.run_path(Path(__file__).parents[1] / "examples/csv_to_bag.py")
main, find_joints = EXAMPLE["main"], EXAMPLE["find_joints"]
COLUMNS = ["--accel", "ax", "ay", "az", "--gyro", "gx", "gy", "gz", "--positions", "q_*"]
LOG = """time,ax,ay,az,gx,gy,gz,q_10,q_2,q_target_2
1700000000.000000001,0.1,0.2,9.8,0.4,0.5,0.6,-1.5,2.5,7
1700000000.02,0.1,0.2,9.7,0.4,0.5,0.6,-1.25,2.25,7
"""


def convert(folder, text, *options):
    (folder / "log.csv").write_bytes(text.encode())
    main([str(folder / "log.csv"), str(folder / "bag"), *COLUMNS, *options])
    return folder / "bag"


@pytest.mark.parametrize("by_index", [False, True])
def test_a_logged_walk_is_replayed(tmp_path, by_index):
    episode = walker.walk(4.0, imu_rate=100)
    joints = range(len(episode.joint_names)) if by_index else episode.joint_names
    names = ["time", "ax", "ay", "az", "gx", "gy", "gz", "qx", "qy", "qz", "qw"] + [
        f"{k}_{j}" for k in ("q", "dq", "tau") for j in joints
    ]
    imu = episode.imu_accelerations, episode.imu_angular_velocities, episode.imu_orientations_xyzw
    states = episode.joint_positions, episode.joint_velocities, episode.joint_efforts
    rows = np.column_stack([(episode.imu_stamps_ns - walker.START_NS) / 1e6, *imu, *states])
    np.savetxt(tmp_path / "saved", rows, header=" ".join(names))
    options = [
        "--time-unit",
        "ms",
        "--quaternion",
        "qw",
        "qx",
        "qy",
        "qz",
        "--velocities",
        "dq_*",
        "--efforts",
        "tau_*",
    ]
    bag, notices = convert(tmp_path, (tmp_path / "saved").read_text(), *options), []
    given = {"joint_names": tuple(episode.joint_names)} if by_index else {}
    parameters = Parameters(imu_topic="/imu/data", joint_states_topic="/joint_states", **given)
    first, *_, last = replay(bag, parameters, notices.append)
    true_way = episode.truth.positions[-1] - episode.truth.positions[0]
    assert np.linalg.norm(last.position - first.position) == pytest.approx(np.linalg.norm(true_way), abs=0.05)
    assert [notice.text for notice in notices if notice.level] == []


SAVED = {
    "plain": LOG,
    "Excel": "\ufeff" + LOG.replace(",", ";").replace(".", ",").replace("\n", "\r\n") + ";;;;\r\n",
    "capitals": LOG.upper(),
    "tabs": LOG.replace(",", "\t"),
    "spaces after commas": LOG.replace(",", ", "),
    "a title and comments": "Run 7, time and sensors\n\n" + LOG + "# stopped\n",
    "a comma after each row": LOG.replace("\n", ",\n"),
    "an index from pandas": "".join(f"{index},{line}\n" for index, line in zip(("", 0, 1), LOG.split(), strict=True)),
    "a repeated header": LOG + LOG.split()[0] + "\n",
    "a killed logger": LOG + "1700000000.04,0.1,0.",
    "one that was killed in its last number": LOG + LOG.split()[-1].rpartition(",")[0] + ",-",
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_every_way_of_saving_gives_the_same_bag(tmp_path, text):
    with Bag(convert(tmp_path, text)) as bag:
        imu, joints = ([each[1:] for each in bag.messages([topic])] for topic in ("/imu/data", "/joint_states"))
    assert [at - walker.START_NS for at, _ in imu] == [1, 20_000_000]
    assert [(each.linear_acceleration.z, each.angular_velocity.x) for _, each in imu] == [(9.8, 0.4), (9.7, 0.4)]
    assert imu[0][1].orientation_covariance[0] == -1
    assert [each.position.tolist() for _, each in joints] == [[2.5, -1.5], [2.25, -1.25]]


def test_targets_and_a_quaternion_are_no_joints():
    assert find_joints(["q_w", "q_x", "q_knee", "q_des_knee", "q_hip"], "q_*") == ["knee", "hip"]


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        (LOG, ["--time", "t"], "has a column 't'"),
        (LOG, ["--efforts", "tau_*"], "no column 'tau_2'"),
        (LOG, ["--positions", "dof_*"], "No column fits"),
        (LOG, ["--time-unit", "ms"], "2e-05 s apart"),
        (LOG.replace("9.7", "[9.7]"), [], "Line 3"),
        (LOG.replace("9.7", "9,7"), [], "Line 3 has 11 values"),
        (LOG.replace("q_target_2", "q_2"), [], "two columns 'q_2'"),
        (LOG + LOG, [], "goes back"),
        (LOG.split()[0], [], "fewer than two rows"),
    ],
)
def test_a_mistake_gets_one_line_and_no_bag(tmp_path, text, options, words):
    with pytest.raises(SystemExit, match=words):
        convert(tmp_path, text, *options)
    assert [path.name for path in tmp_path.iterdir()] == ["log.csv"]
