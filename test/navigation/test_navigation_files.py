"""The shipped settings for Nav2 and robot_localization, and the command that fills them in."""

import itertools
from pathlib import Path

import numpy as np
import pytest
import walker
import yaml
from click.testing import CliRunner
from scipy.spatial.transform import Rotation

from focus_odometry import FocusError, Odometry, Parameters
from focus_odometry.cli.nav2 import command
from focus_odometry.estimation.output.encoder import Encoder
from focus_odometry.resources import resource_path
from focus_odometry.ros.launch_plan import plan

UPSTREAM = yaml.safe_load((Path(__file__).parent / "upstream_parameters.yaml").read_text())
NAV2, EKF = (
    yaml.safe_load(resource_path(f"config/navigation/{name}.yaml").read_text())
    for name in ("nav2", "robot_localization")
)
LOCAL, GLOBAL = (NAV2[name][name]["ros__parameters"] for name in ("local_costmap", "global_costmap"))
# The values of Nav2's stock local costmap, with the defaults for those that it leaves out.
STOCK_HEIGHTS = {"min_obstacle_height": 0.0, "max_obstacle_height": 2.0}
STOCK_VOXELS = {"origin_z": 0.0, "z_resolution": 0.05, "z_voxels": 16, "scan": STOCK_HEIGHTS, **STOCK_HEIGHTS}
STOCK = """
controller_server:
  ros__parameters:
    min_y_velocity_threshold: 0.5
    controller_plugins: &plugins [FollowPath]
    FollowPath: {plugin: "nav2_mppi_controller::MPPIController", model_dt: 0.05}
other: {ros__parameters: {plugins: *plugins, odom_frame: "no"}}
"""


def settings(tree, owner=""):
    """The node or plugin, the name and the value of each."""
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from settings(value, owner if key == "ros__parameters" else key)
        else:
            yield "costmap" if owner.endswith("_costmap") else owner, key, value


def test_every_key_is_declared_upstream_and_every_frame_is_set():
    given = {(owner, key) for owner, key, _ in settings(NAV2 | EKF)}
    declared = {(owner, key) for owner, keys in UPSTREAM.items() for key in keys}
    assert given <= declared
    frames = {(owner, key) for owner, key in declared if key.endswith(("_frame", "_frame_id", "odom_topic"))}
    assert frames - given == {("scan", "sensor_frame")}


@pytest.fixture(scope="module")
def scan_heights():
    """In odom, by the node's TF under nav2:=true: the scan's origin and points 3 m around it, through a walk."""
    (node,), _ = plan({"config": "a3_ultra", "nav2": "true"}, (), lambda _: False)
    parameters = Parameters(scan_frame=node.parameters["scan_frame"])
    encoder, heights = Encoder(parameters), []
    for estimate in Odometry(parameters).add((each, each.stamp_ns) for each in walker.walk(4.0).samples()):
        links = {child: (parent, *pose) for (parent, child), *pose in encoder.transforms(estimate)}
        frame = NAV2["pointcloud_to_laserscan"]["ros__parameters"]["target_frame"]
        points = np.array([(*point, 0.0) for point in itertools.product((0.0, -3.0, 3.0), repeat=2)])
        while frame != LOCAL["global_frame"]:
            frame, position, orientation = links[frame]
            points = Rotation.from_quat(orientation).apply(points) + position
        heights.append(points[:, 2])
    assert len(heights) > 150
    return np.ravel(heights)


def marks_and_clears(layer, heights):
    """By observation_buffer.cpp, obstacle_layer.cpp and voxel_layer.cpp. A ray clears only its own voxels."""
    for limits in (layer, layer["scan"]):
        if heights.min() < limits["min_obstacle_height"] or heights.max() > limits["max_obstacle_height"]:
            return False
    voxels = set(np.floor((heights - layer["origin_z"]) / layer["z_resolution"])) if "origin_z" in layer else {0}
    return len(voxels) == 1 and 0 <= voxels.pop() < layer.get("z_voxels", 1)


def test_a_projected_scan_marks_and_clears_on_any_storey(scan_heights):
    storeys = np.add.outer(scan_heights, (0.0, -3.0, 0.3, 30.0))
    assert marks_and_clears(LOCAL["voxel_layer"], storeys.ravel())
    assert marks_and_clears(GLOBAL["obstacle_layer"], storeys.ravel())


def test_the_stock_costmap_takes_the_scan_frame_but_not_the_footprint(scan_heights):
    assert marks_and_clears(STOCK_VOXELS, scan_heights)
    assert not marks_and_clears(STOCK_VOXELS, scan_heights - 0.425)


def test_the_projection_leaves_out_the_floor(scan_heights):
    projection = NAV2["pointcloud_to_laserscan"]["ros__parameters"]
    assert scan_heights + projection["min_height"] == pytest.approx(0.15, abs=0.02)


def test_the_ekf_fuses_the_whole_pose():
    assert EKF["ekf_filter_node"]["ros__parameters"]["odom0_config"] == [True] * 12 + [False] * 3


def write_nav2(folder, stock, *options, output="nav2.yaml"):
    (folder / "stock.yaml").write_text(stock)
    arguments = [str(folder / "stock.yaml"), "-o", str(folder / output), *options]
    assert CliRunner().invoke(command, arguments, catch_exceptions=False).exit_code == 0
    return (folder / output).read_text()


def test_the_command_keeps_the_stock_file_and_takes_the_robots_names(tmp_path):
    names = "frame_prefix:=one/", "odom_frame:=legs", "footprint_odom_topic:=/level", "map_frame:=site"
    text = write_nav2(tmp_path, STOCK, "--config", "unitree_g1", *(f"-p{name}" for name in names))
    written = yaml.safe_load(text)
    controller = written["controller_server"]["ros__parameters"]
    assert (controller["odom_topic"], controller["min_y_velocity_threshold"]) == ("/level", 0.001)
    assert controller["FollowPath"]["model_dt"] == 0.05 and controller["FollowPath"]["open_loop"] is True
    assert written.pop("other")["ros__parameters"] == {"plugins": ["FollowPath"], "odom_frame": "no"}
    assert "&" not in text
    frames = {value for _, key, value in settings(written) if "frame" in key}
    assert frames == {"one/legs", "one/base_footprint", "one/base_scan", "site"}


@pytest.mark.parametrize(
    ("stock", "output", "words"),
    [
        ("amcl: {}", "nav2.yaml", "no controller_server"),
        ("", "nav2.yaml", "no controller_server"),
        ("a: [", "nav2.yaml", "not valid YAML"),
        ("a: 2020-13-45", "nav2.yaml", "stock.yaml"),
        (STOCK, "stock.yaml", "stock.yaml"),
    ],
)
def test_the_command_refuses_in_one_line_and_writes_nothing(tmp_path, stock, output, words):
    with pytest.raises(FocusError, match=words):
        write_nav2(tmp_path, stock, output=output)
    assert [path.read_text() for path in tmp_path.iterdir()] == [stock]
