import json
import subprocess
import sys

import numpy as np
import pytest
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore

from focus_odometry.errors import FocusError
from focus_odometry.recordings.trajectories.file import read_trajectory

STAMPS_NS = 1_750_000_000_123_456_789 + 20_000_000 * np.arange(40)
POSITIONS = np.array([1.5, -2.25, 0.75]) + np.outer(np.arange(40), [0.01, 0.02, 0.001])
QUATERNION = (0.1, 0.5, -0.5, 0.7)
TUM = "{s} {x} {y} {z} {qx} {qy} {qz} {qw}"
CSV = TUM.replace(" ", ",")


def rows(layout):
    for index, (stamp, (x, y, z)) in enumerate(zip(STAMPS_NS.tolist(), POSITIONS.tolist(), strict=True)):
        sec, nanosec = divmod(stamp, 10**9)
        times = {"s": f"{sec}.{nanosec:09d}", "ns": stamp, "sec": sec, "nanosec": nanosec, "late": stamp + 5 * 10**6}
        times["ms"] = f"{stamp // 10**6}.{stamp % 10**6:06d}"
        quaternion = dict(zip(("qx", "qy", "qz", "qw"), QUATERNION, strict=True))
        yield layout.format(i=index, x=x, y=y, z=z, X=1000 * x, Y=1000 * y, Z=1000 * z, **times, **quaternion)


def table(layout, *header):
    return "\n".join([*header, *rows(layout)]) + "\n"


def read(tmp_path, text):
    (tmp_path / "poses.txt").write_bytes(text.encode())
    return read_trajectory(tmp_path / "poses.txt")


def assert_is_the_path(trajectory, kept=slice(None), quaternion=QUATERNION):
    np.testing.assert_array_equal(trajectory.stamps_ns, STAMPS_NS[kept])
    np.testing.assert_allclose(trajectory.positions, POSITIONS[kept], atol=1e-12)
    np.testing.assert_allclose(trajectory.orientations_xyzw - quaternion, 0, atol=1e-12)


def ros_names(prefix, joint):
    names = [f"position{joint}{axis}" for axis in "xyz"] + [f"orientation{joint}{axis}" for axis in "xyzw"]
    return ",".join(prefix + name for name in names)


SAME_PATH = {
    "tum": table(TUM),
    "tum with comments": table(TUM + " # fine", "# ground truth, run 3", "# timestamp tx ty tz qx qy qz qw", ""),
    "tum with a label in its header": table(TUM, "# columns: t [s] x [m] y [m] z [m] qx qy qz qw"),
    "bom and crlf": "\ufeff" + table(CSV, "time,x,y,z,qx,qy,qz,qw").replace("\n", "\r\n"),
    "aligned with tabs and spaces": table("  " + TUM.replace(" ", " \t ")),
    "tabs and spaces in turn": table(TUM.replace(" ", "\t", 1)),
    "commas and spaces": table(TUM.replace(" ", ", ")),
    "trailing commas": table(CSV + ",", "t,x,y,z,qx,qy,qz,qw,"),
    "quoted": table('"' + TUM.replace(" ", '","') + '"', '"t","x","y","z","qx","qy","qz","qw"'),
    "semicolons and decimal commas": table(TUM.replace(" ", ";"), "sep=;", "t;x;y;z;qx;qy;qz;qw").replace(".", ","),
    "spaces and decimal commas": table(TUM).replace(".", ","),
    "a title and empty rows": table(CSV, "Walk 3,,,,,,,", ",,,,,,,", "Time,X,Y,Z,QX,QY,QZ,QW") + ",,,,,,,\n",
    "nanoseconds": table(TUM.replace("{s}", "{ns}")),
    "milliseconds": table(TUM.replace("{s}", "{ms}")),
    "w first": table("{s},{x},{y},{z},{qw},{qx},{qy},{qz}", "time,x,y,z,qw,qx,qy,qz"),
    "w first in a comment": table("{s} {x} {y} {z} {qw} {qx} {qy} {qz}", "# time x y z qw qx qy qz"),
    "a bare w": table("{s},{x},{y},{z},{qw},{qx},{qy},{qz}", "time,x,y,z,w,qx,qy,qz"),
    "an index and other columns": table("{i},pelvis," + CSV + ",1,2,3", ",body,time,x,y,z,qx,qy,qz,qw,vx,vy,vz"),
    "angular velocities": table(CSV + ",1,2,3", "time,x,y,z,qx,qy,qz,qw,w_x,w_y,w_z"),
    "millimetres": table("{s},{qx},{qy},{qz},{qw},{X},{Y},{Z}", "Time (s),RX,RY,RZ,RW,TX (mm),TY (mm),TZ (mm)"),
    "units in words": table(
        "{s},{X},{Y},{Z},{qx},{qy},{qz},{qw}", "time,x_millimeters,y (millimetres),z [Millimeters],qx,qy,qz,qw"
    ),
    "a row of units": table("{s},{X},{Y},{Z},{qx},{qy},{qz},{qw}", "time,x,y,z,qx,qy,qz,qw", "s,mm,mm,mm,,,,"),
    "euroc": table(
        "{ns},{x},{y},{z},{qw},{qx},{qy},{qz},1,2,3,4",
        "#timestamp, p_RS_R_x [m], p_RS_R_y [m], p_RS_R_z [m], q_RS_w [], q_RS_x [], q_RS_y [], q_RS_z [], "
        "v_RS_R_x [m s^-1], v_RS_R_y [m s^-1], v_RS_R_z [m s^-1], b_w_RS_S_x [rad s^-1]",
    ),
    "rostopic": table(
        "{late},{i},{ns},map," + CSV[4:] + ",9",
        "%time,field.header.seq,field.header.stamp,field.header.frame_id,"
        + ros_names("field.pose.pose.", ".")
        + ",field.twist.twist.linear.x",
    ),
    "plotjuggler": table(
        "{late},{nanosec},{sec}," + CSV[4:],
        "__time,/p/header/stamp/nanosec,/p/header/stamp/sec," + ros_names("/p/pose/", "/"),
    ),
    "a topic whose name misleads": table(CSV, "time," + ros_names("/vel/t/rot/pose/", "/")),
    "seconds and nanoseconds": table("{sec},{nanosec}," + CSV[4:], "sec,nsec,x,y,z,qx,qy,qz,qw"),
    "the same time twice": table("{s},{ns}," + CSV[4:], "stamp_s,stamp_ns,x,y,z,qx,qy,qz,qw"),
    "columns numbered by pandas": table(CSV, "0,1,2,3,4,5,6,7"),
    "delimiters in a text": table(CSV + ",a;b\tc", "t,x,y,z,qx,qy,qz,qw,note"),
    "prose about the columns": table(TUM, "# each line has time x y z qx qy qz qw in the world frame"),
    "lined up with tabs": table(TUM.replace(" ", "\t\t")),
    "tabs and an empty column": table(TUM.replace(" ", "\t") + "\t", "t\tx\ty\tz\tqx\tqy\tqz\tqw\tnote"),
    "newest first": "\n".join(reversed(list(rows(TUM)))),
    "written twice": table(CSV, "t,x,y,z,qx,qy,qz,qw") * 2,
}


@pytest.mark.parametrize("form", SAME_PATH)
def test_every_form_gives_the_same_poses(tmp_path, form):
    assert_is_the_path(read(tmp_path, SAME_PATH[form]))


@pytest.mark.parametrize(
    "text", [table("{s} {x} {y} {z}"), table("{s},{x},{y},{z},1,2,3", "time,x,y,z,roll,pitch,yaw")], ids=["bare", "rpy"]
)
def test_positions_alone_will_do(tmp_path, text):
    assert_is_the_path(read(tmp_path, text), quaternion=(0, 0, 0, 1))


@pytest.mark.parametrize("lost", [",,,,,,", "nan,NaN,nan,0,0,0,1", "0,0,0,0,0,0,0", "0,0,0,0,0,0,1", "N/A,-,,,,,"])
def test_rows_of_a_lost_body_become_a_drop_out(tmp_path, lost):
    lines = list(rows(CSV))
    for index in (0, 10, 11, 12):
        lines[index] = f"{lines[index].split(',')[0]},{lost}"
    assert_is_the_path(read(tmp_path, "\n".join(lines)), np.delete(np.arange(40), [0, 10, 11, 12]))


def test_a_start_at_the_origin_is_kept(tmp_path):
    trajectory = read(tmp_path, "".join(f"{step / 10} {max(step - 3, 0) * 0.2} 0 0 0 0 0 1\n" for step in range(20)))
    assert len(trajectory.stamps_ns) == 20


@pytest.mark.parametrize("time", ["", "NaN", "-nan", "N/A"])
@pytest.mark.parametrize("row", [0, 2])
def test_a_row_without_a_time_is_dropped_and_counted(tmp_path, caplog, time, row):
    times = [time if index == row else f"{1e9 + 0.1 * index}" for index in range(5)]
    (tmp_path / "poses.csv").write_text(
        "".join(f"{each},{x},2,3,0,0,0,1\n" for x, each in enumerate(times)).join(("time,x,y,z,qx,qy,qz,qw\n", ""))
    )
    assert read_trajectory(tmp_path / "poses.csv").positions[:, 0].tolist() == [x for x in range(5) if x != row]
    assert "1 row(s) without a time" in caplog.text


@pytest.mark.parametrize(
    ("names", "missing"), [("qx,qy,qz", "qw"), ("quat_w,quat_x,quat_y", "qz"), ("qx,qy,qz,qw", "qw")]
)
def test_a_quaternion_that_lacks_a_part_is_named(tmp_path, names, missing):
    rest = "1,2,3,0,0,0" + "," * (names.count(",") - 2)
    (tmp_path / "poses.csv").write_text(f"time,x,y,z,{names}\n1.0,{rest}\n1.1,{rest}\n")
    with pytest.raises(FocusError, match=f"but no {missing}"):
        read_trajectory(tmp_path / "poses.csv")


def test_simulated_time_in_nanoseconds_is_not_taken_for_a_date(tmp_path):
    trajectory = read(tmp_path, "".join(f"{1500 * 10**9 + step * 10**7} 1 2 3\n" for step in range(5)))
    assert trajectory.stamps_ns[1] == 1500 * 10**9 + 10**7


REFUSED = {
    "no line is a pose": "time,x,y,z\n",
    "line 41 has 3 values": table(TUM) + "1750000001.0 1 2",
    "line 41 has 'oops'": table(TUM) + "1750000001.0 oops 2 3 0 0 0 1",
    "line 1 has '1750000000.1x'": "1750000000.1x 1 2 3 0 0 0 1\n" + table(TUM),
    "line 1 has 9 values, and no header": table(TUM + " 5"),
    "line 1: no column is the time": table("{i},{x},{y},{z}", "Frame,TX,TY,TZ"),
    "could be the same coordinate": table(CSV, "Time,X,Y,Z,X,Y,Z,W"),
    "line 1 does not name": table("{s},{x},{y},{z},1,2,3,4", "time,ax,ay,az,gx,gy,gz,temperature"),
    "line 1 names 9 columns, but line 2 has 8": table(CSV, "time,x,y,z,qw,qx,qy,qz,quality"),
    "time jumps back at line 42": table(TUM) + "1750000009 0 0 1 0 0 0 1\n1750000000 0 0 1 0 0 0 1\n",
    "repeat a time with another position": table(TUM.replace("{s}", "1.75E+09")),
    "in an unknown unit": table(TUM.replace("{s}", "{i}0")),
    "too large": table(TUM.replace("{s}", "{ns}"), "time_s x y z qx qy qz qw"),
    "Save it as UTF-8": table(TUM).encode("utf-16").decode("latin-1"),
    "no pose with a finite position": table("{s} nan nan nan 0 0 0 1"),
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_is_ambiguous_or_broken_is_named(tmp_path, message):
    with pytest.raises(FocusError, match=message) as refusal:
        read(tmp_path, REFUSED[message])
    assert "poses.txt" in str(refusal.value)


def write_pose_bag(path, topics, stamped=True):
    store = get_typestore(Stores.ROS2_JAZZY)

    def make(name, *fields):
        return store.types[name.replace("/", "/msg/")](*fields)

    with Writer(path, version=8) as writer:
        for topic, kind in topics.items():
            connection = writer.add_connection(topic, f"geometry_msgs/msg/{kind}", typestore=store)
            for stamp, position in zip(STAMPS_NS.tolist(), POSITIONS, strict=True):
                header = make(
                    "std_msgs/Header", make("builtin_interfaces/Time", *divmod(stamp * stamped, 10**9)), "map"
                )
                turn = make("geometry_msgs/Quaternion", *QUATERNION)
                if kind == "PoseStamped":
                    fields = (make("geometry_msgs/Pose", make("geometry_msgs/Point", *position), turn),)
                else:
                    fields = ("body", make("geometry_msgs/Transform", make("geometry_msgs/Vector3", *position), turn))
                message = make(f"geometry_msgs/{kind}", header, *fields)
                writer.write(connection, stamp + 7_000_000 * stamped, store.serialize_cdr(message, connection.msgtype))
    return path


@pytest.mark.parametrize("stamped", [True, False])
def test_a_bags_only_pose_topic_is_taken(tmp_path, stamped):
    assert_is_the_path(read_trajectory(write_pose_bag(tmp_path / "bag", {"/mocap": "PoseStamped"}, stamped)))


def test_among_several_topics_the_user_chooses(tmp_path):
    bag = write_pose_bag(tmp_path / "bag", {"/mocap": "PoseStamped", "/vicon": "TransformStamped"})
    with pytest.raises(FocusError, match="--reference-topic: /mocap, /vicon"):
        read_trajectory(bag)
    assert_is_the_path(read_trajectory(bag, "/vicon"))


def evaluate(tmp_path, reference, *options):
    (tmp_path / "estimate.tum").write_text(table(TUM))
    (tmp_path / "reference.csv").write_text(reference)
    command = [sys.executable, "-m", "focus_odometry", "evaluate", tmp_path / "estimate.tum"]
    return subprocess.run(
        [*command, "--reference", tmp_path / "reference.csv", *options], capture_output=True, text=True
    )


def test_evaluate_prints_json_for_a_turned_copy(tmp_path):
    turned = "".join(f"{t};{-y};{x};{z + 1}\n" for t, (x, y, z) in zip(STAMPS_NS, POSITIONS, strict=True))
    result = evaluate(tmp_path, turned, "--json")
    metrics = json.loads(result.stdout)
    assert result.stderr == ""
    assert metrics.keys() >= {"ate", "drift_percent", "amplitude_ratio", "frechet", "spectral_ratio"}
    assert (metrics["ate"], metrics["amplitude_ratio"]) == pytest.approx((0, 1), abs=1e-9)


def test_evaluate_warns_of_a_reference_in_millimetres(tmp_path):
    result = evaluate(tmp_path, table("{s} {X} {Y} {Z}"))
    assert "Is the reference in metres?" in result.stderr
    assert "ATE" in result.stdout


def test_evaluate_says_in_one_line_that_the_times_do_not_overlap(tmp_path):
    result = evaluate(tmp_path, table("{i} {x} {y} {z}"))
    assert (result.returncode, result.stdout) == (1, "")
    assert "do not overlap" in result.stderr
    assert result.stderr.count("\n") == 1
