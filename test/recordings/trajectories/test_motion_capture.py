"""References as motion capture systems give them: in TF, from Motive, and with poses held while hidden."""

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.spatial.transform import Rotation

from focus_odometry.cli.main import cli
from focus_odometry.errors import FocusError
from focus_odometry.recordings.bags.writing import STORE, geometry, header, new_bag
from focus_odometry.recordings.trajectories.cleaning import without_held_poses
from focus_odometry.recordings.trajectories.file import read_selection
from focus_odometry.recordings.trajectories.selection import Selection
from focus_odometry.recordings.trajectories.trajectory import Trajectory

ROWS = np.arange(300)
SECONDS, STAMPS_NS = ROWS / 50, 20_000_000 * ROWS
POSITIONS = np.column_stack([0.5 * SECONDS, 0.1 * SECONDS**2, 0.9 + 0.01 * np.sin(6 * SECONDS)])
TURNS = Rotation.from_rotvec(np.outer(0.03 * SECONDS**2 + 0.1 * np.sin(5 * SECONDS), (0, 0, 1)))
QUATERNIONS = TURNS.as_quat()
START_NS = 10**18


def assert_is_the_path(trajectory, start_ns=0, rows=ROWS):
    np.testing.assert_array_equal(trajectory.stamps_ns - start_ns, STAMPS_NS[rows])
    np.testing.assert_allclose(trajectory.positions, POSITIONS[rows], atol=1e-6)
    assert (Rotation.from_quat(trajectory.orientations_xyzw).inv() * TURNS[rows]).magnitude().max() < 1e-6


@pytest.mark.parametrize("hidden", [range(50, 250), range(100, 105), range(200, 300)])
def test_a_pose_that_is_held_while_hidden_is_a_drop_out(hidden):
    source = np.where(np.isin(ROWS, hidden), hidden.start - 1, ROWS)
    held = Trajectory(STAMPS_NS, POSITIONS[source], QUATERNIONS[source])
    assert_is_the_path(without_held_poses(held), rows=np.setdiff1d(ROWS, hidden))


@pytest.mark.parametrize("decimals", [2, 3, 9])
def test_a_body_at_rest_is_no_drop_out(decimals):
    source = np.r_[[0] * 50, 0:100, [100] * 100, 100:150]
    resting = Trajectory(STAMPS_NS, POSITIONS[source].round(decimals), QUATERNIONS[source].round(decimals))
    assert len(without_held_poses(resting).stamps_ns) == len(ROWS)


def test_an_estimate_that_freezes_is_not_let_off(tmp_path):
    np.savetxt(tmp_path / "frozen.tum", np.c_[SECONDS, POSITIONS[np.minimum(ROWS, 99)]])
    assert len(read_selection(tmp_path / "frozen.tum", Selection(role="estimate")).stamps_ns) == 300
    assert len(read_selection(tmp_path / "frozen.tum", Selection()).stamps_ns) == 100


def motive_export(path, bodies=("robot",), y_up=True):
    """In millimetres, with a marker after each body, which is not seen in the first frame."""
    order, signs = ([0, 2, 1], (1, 1, -1)) if y_up else ([0, 1, 2], (1, 1, 1))
    poses = np.c_[QUATERNIONS[:, order] * signs, QUATERNIONS[:, 3], 1000 * POSITIONS[:, order] * signs, 0.2 + 0 * ROWS]
    lines = [
        "Format Version,1.23,Take Name,walk,Capture Frame Rate,50,Rotation Type,Quaternion,Length Units,Millimeters",
        "",
        ",Type" + (",Rigid Body" * 8 + ",Rigid Body Marker" * 3) * len(bodies),
        ",Name" + "".join(f",{body}" * 8 + f",{body}:Marker1" * 3 for body in bodies),
        ",ID" + ',"1"' * 11 * len(bodies),
        "," + (",Rotation" * 4 + ",Position" * 3 + ",Mean Marker Error" + ",Position" * 3) * len(bodies),
        "Frame,Time (Seconds)" + ",X,Y,Z,W,X,Y,Z,,X,Y,Z" * len(bodies),
        "0,0.000000" + "," * 11 * len(bodies),
        *(f"{row},{SECONDS[row]:.6f}" + f",{','.join(map(str, poses[row]))},1,2,3" * len(bodies) for row in ROWS[1:]),
    ]
    path.write_text("\r\n".join(lines))
    return path


@pytest.mark.parametrize("y_up", [True, False])
def test_a_motive_export_of_one_body(tmp_path, y_up):
    assert_is_the_path(read_selection(motive_export(tmp_path / "take.csv", y_up=y_up), Selection()), rows=ROWS[1:])


def test_a_motive_export_that_a_spreadsheet_saved_again(tmp_path):
    path = motive_export(tmp_path / "take.csv")
    lines = (line.replace('"', "").replace(",", '";"').replace(".", ",") for line in path.read_text().splitlines())
    path.write_text("".join(f'"{line}"\n' for line in lines).replace("-", "\u2212"), encoding="utf-8")
    assert_is_the_path(read_selection(path, Selection()), rows=ROWS[1:])


def test_among_motives_bodies_the_user_chooses(tmp_path):
    path = motive_export(tmp_path / "take.csv", ("box", "robot"))
    with pytest.raises(FocusError, match="--reference-frame: box, robot"):
        read_selection(path, Selection())
    assert_is_the_path(read_selection(path, Selection(frame="robot")), rows=ROWS[1:])


def test_columns_and_offsets_are_options(tmp_path):
    markers = POSITIONS + TURNS.apply((0.5, 0, 0.2))
    np.savetxt(tmp_path / "estimate.tum", np.c_[SECONDS + 1000, POSITIONS, QUATERNIONS])
    np.savetxt(tmp_path / "mocap.txt", np.c_[ROWS, 1000 * SECONDS, np.roll(QUATERNIONS, 1, axis=1), 1000 * markers])
    command = ["evaluate", str(tmp_path / "estimate.tum"), "--reference", str(tmp_path / "mocap.txt")]
    assert "--reference-columns" in str(CliRunner().invoke(cli, command).exception)
    command += ["--reference-columns", "-,time_ms,qw,qx,qy,qz,x_mm,y_mm,z_mm"]
    assert "--reference-clock-offset 1000.0" in str(CliRunner().invoke(cli, command).exception)
    command += ["--reference-clock-offset", "1000", "--reference-offset", "0.5 0 0.2"]
    assert "ATE               0.0000 m" in CliRunner().invoke(cli, command).output


def tf_bag(path, with_odometry):
    """world -> mocap is static, mocap -> markers moves, and the pelvis is 0.5 m behind the markers."""

    def send(topic, row, *edges):
        transforms = [
            geometry(
                "TransformStamped",
                header(START_NS + int(STAMPS_NS[row]), parent),
                child,
                geometry("Transform", geometry("Vector3", *position), geometry("Quaternion", *quaternion)),
            )
            for parent, child, position, quaternion in edges
        ]
        write(START_NS + int(STAMPS_NS[row]), topic, STORE.types["tf2_msgs/msg/TFMessage"](transforms))

    level, markers = (0, 0, 0, 1), POSITIONS + TURNS.apply((0.5, 0, 0)) - (1, 2, 0)
    with new_bag(path, "test", {}) as (_, write):
        static = [("world", "mocap", (1, 2, 0), level), ("world", "wall", (0, 0, 0), level)]
        send("/tf_static", 0, *static, ("markers", "pelvis", (-0.5, 0, 0), level))
        for row in ROWS:
            send("/tf", row, ("/mocap", "markers", markers[row], QUATERNIONS[row]), ("pelvis", "leg", (0, 0, 1), level))
            if with_odometry:
                send("/tf", row, ("odom", "pelvis", (row, 0, 0), level))
    return path


def test_a_reference_in_tf(tmp_path):
    bag = tf_bag(tmp_path / "bag", with_odometry=False)
    assert_is_the_path(read_selection(bag, Selection(frame="pelvis")), START_NS)
    assert_is_the_path(read_selection(bag, Selection("/tf", "pelvis", "wall")), START_NS)
    assert read_selection(bag, Selection()).positions[0] == pytest.approx(POSITIONS[0] + (0.5, 0, 0))
    for frame, words in (("pelvs", "Did you mean 'pelvis'"), ("wall", "does not move")):
        with pytest.raises(FocusError, match=words):
            read_selection(bag, Selection(frame=frame))


def test_the_robots_own_odometry_in_tf_is_not_taken_for_the_reference(tmp_path):
    bag = tf_bag(tmp_path / "bag", with_odometry=True)
    with pytest.raises(FocusError, match="--reference-frame: markers, pelvis"):
        read_selection(bag, Selection())
    with pytest.raises(FocusError, match="--reference-world: markers, odom"):
        read_selection(bag, Selection(frame="pelvis"))
    assert_is_the_path(read_selection(bag, Selection(frame="pelvis", world="world")), START_NS)
