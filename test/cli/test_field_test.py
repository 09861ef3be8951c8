"""replay with --distance, --closed-loop and --compare-topic."""

import sqlite3

import numpy as np
import pytest
import walker
from click.testing import CliRunner
from maker_messages import Encoder, declared_types, header
from rosbags import rosbag2
from sample_bags import IMU_TOPIC, write_bag
from scipy.spatial.transform import Rotation

from focus_odometry.cli.main import cli
from focus_odometry.errors import FocusError
from focus_odometry.recordings.trajectories.other_odometry import read_other_odometry

EPISODE = walker.walk(8.0, curvature=0.03, imu_rate=200, start_at=1.0)
STREAM = [(sample, sample.stamp_ns) for sample in EPISODE.samples()]
TRUTH = EPISODE.truth
DISTANCE = float(np.hypot(*(TRUTH.positions[-1] - TRUTH.positions[0])[:2]))
UNITREE, BOOSTER, STANDARD = "unitree_go/msg/SportModeState", "booster_interface/msg/Odometer", "nav_msgs/msg/Odometry"
# They keep the makers' layouts, and name only the fields in use.
DECLARATIONS = {
    UNITREE: "int32 a; uint32[2] b; Imu imu_state; uint8 c; float32 d; uint8 e; float32 f; float32[3] position; "
    "float32[9] g; int16[4] h; float32[24] i",
    "unitree_go/msg/Imu": "float32[4] quaternion; float32[9] a; int8 b",
    BOOSTER: "float32 x; float32 y; float32 theta",
}


def bag_with(folder, type_name, declarations=DECLARATIONS, has_definition=True):
    """The other odometry is 10 % short, at 25 Hz with no stamps, and has its own origin and heading."""
    encoder, turn = Encoder(declared_types(declarations=declarations)), Rotation.from_euler("z", 2.0)
    positions = 0.9 * turn.apply(TRUTH.positions) + (30, -40, 0)
    rotations = turn * Rotation.from_quat(TRUTH.orientations_xyzw)
    bag = write_bag(folder / "bag", STREAM)
    with rosbag2.Writer(folder / "both", version=8) as writer, rosbag2.Reader(bag) as reader:
        copies = {c.id: writer.add_connection(c.topic, c.msgtype, typestore=encoder.store) for c in reader.connections}
        for connection, at, data in reader.messages():
            writer.write(copies[connection.id], at, data)
        theirs = writer.add_connection("/theirs", type_name, typestore=encoder.store)
        for row in range(0, len(positions), 4):
            position, (x, y, z, w) = positions[row], rotations[row].as_quat()
            point, orientation = dict(zip("xyz", position, strict=True)), {"x": x, "y": y, "z": z, "w": w}
            pose = {"pose": {"position": point, "orientation": orientation}, "covariance": np.zeros(36)}
            fields = {"position": position, "imu_state": {"quaternion": (w, x, y, z)}, "pose": pose, **point}
            data = encoder.encode(type_name, header=header(0), theta=rotations[row].as_euler("ZYX")[0], **fields)
            writer.write(theirs, int(TRUTH.stamps_ns[row]), data)
    if not has_definition:
        with sqlite3.connect(folder / "both/both.db3") as database:
            database.execute("DELETE FROM message_definitions")
        database.close()
    return folder / "both"


def replay(*arguments):
    output = CliRunner().invoke(cli, ["replay", *map(str, arguments)], catch_exceptions=False).output
    return output, {
        row[0]: row[1:] for line in output.splitlines() if (row := [*filter(None, map(str.strip, line.split("   ")))])
    }


def test_a_taped_walk_beside_another_odometry(tmp_path):
    bag, report = bag_with(tmp_path, BOOSTER, has_definition=False), tmp_path / "report.html"
    output, rows = replay(bag, "--distance", DISTANCE, "--compare-topic", "theirs", "--report", report)
    errors = [float(cell.split()[0]) for cell in rows["Distance error"]]
    assert errors == pytest.approx([0.0, -0.1 * DISTANCE], abs=0.03)
    assert rows["Distance's 95 % bound"][0].endswith(": covered")
    assert (rows["Distance's 95 % bound"][1], rows["Height error"][1]) == ("no covariance", "not published")
    assert "You can trust this run's distance" in output
    page = report.read_text()
    assert page.index("You can trust") < page.index("<th>/theirs</th>") < page.index("<img")
    assert "Heading error" not in page


def test_a_walk_that_is_no_loop_fails_as_one_and_needs_no_output(tmp_path):
    output, rows = replay(write_bag(tmp_path / "bag", STREAM), "--closed-loop")
    assert float(rows["Position error"][0].split()[0]) == pytest.approx(DISTANCE, abs=0.03)
    assert rows["Position's 95 % bound"][0].endswith("NOT covered")
    assert "Do not trust this run." in output


@pytest.mark.parametrize(
    ("type_name", "declarations", "has_definition"),
    [
        (STANDARD, DECLARATIONS, False),
        (UNITREE, DECLARATIONS, False),
        (UNITREE, {**DECLARATIONS, UNITREE: "float64 added; " + DECLARATIONS[UNITREE]}, True),
        (BOOSTER, {BOOSTER: "float32 theta; float32 y; float32 x"}, True),
    ],
)
def test_each_type_is_read_by_the_bags_definition_or_else_by_the_makers_layout(
    tmp_path, type_name, declarations, has_definition
):
    other = read_other_odometry(bag_with(tmp_path, type_name, declarations, has_definition), "/theirs", IMU_TOPIC)
    turn = Rotation.from_euler("z", 2.0)
    assert other.path.stamps_ns.tolist() == TRUTH.stamps_ns[::4].tolist()
    assert other.path.positions[-1, :2] == pytest.approx(0.9 * turn.apply(TRUTH.positions[-1])[:2] + (30, -40))
    yaws = [
        each.as_euler("ZYX")[0]
        for each in map(Rotation.from_quat, (other.path.orientations_xyzw[-1], TRUTH.orientations_xyzw[-1]))
    ]
    assert yaws[0] - yaws[1] == pytest.approx(2.0)
    assert other.covariance is None


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--distance", "10", "--closed-loop"], "either"),
        (["--distance", "10 ft"], "must be a number"),
        (["--distance", "nan"], "must be a number"),
        (["--distance", "-3"], "must be a number"),
        (["--closed-loop", "--frame", "map"], "odometry alone"),
        (["--compare-topic", "/odom"], "topics: /theirs"),
        (["--compare-topic", IMU_TOPIC], "is sensor_msgs/msg/Imu"),
        (["--compare-topic", "/theirs"], "can be decoded"),
    ],
)
def test_mistakes_get_one_line(changed_layout, arguments, words):
    with pytest.raises(FocusError, match=words):
        replay(changed_layout, *arguments)


@pytest.fixture(scope="module")
def changed_layout(tmp_path_factory):
    return bag_with(tmp_path_factory.mktemp("input"), BOOSTER, {BOOSTER: "float64 x; float64 y; float64 theta"}, False)
