"""What the launch file starts for its arguments."""

import pytest
from bipeds import fixed_link
from walker import A3

from focus_odometry import load_parameters
from focus_odometry.ros.launch_plan import plan


def planned(installed=lambda _: True, **arguments):
    """The programs by executable, the node's parameters as it will have them, and the log."""
    programs, notes = plan({"config": "a3_ultra", **arguments}, arguments, installed)
    given = dict(programs[0].parameters)
    return {each.executable: each for each in programs}, load_parameters(given.pop("config"), given), " ".join(notes)


def test_by_default_only_the_node_starts():
    programs, parameters, notes = planned(odom_frame="no", rviz="", unrelated="1")
    assert list(programs) == ["focus_node"] and not notes and not programs["focus_node"].respawns
    assert programs["focus_node"].parameters == {"config": "a3_ultra", "odom_frame": "no", "use_sim_time": False}
    assert not parameters.scan_frame


def test_a_misspelt_argument_reaches_the_node():
    (node,), _ = plan({"config": "a3_ultra", "imu_topik": "imu"}, ["imu_topik"], lambda _: True)
    assert node.parameters["imu_topik"] == "imu"


def test_the_demo_has_its_own_topics_and_time_and_no_memory_and_its_player_never_respawns():
    programs, parameters, _ = planned(demo="true", rviz="True", use_sim_time="true", respawn="true", memory_file="a")
    assert {name: each.respawns for name, each in programs.items()} == {
        "focus_node": True,
        "focus_demo_player": False,
        "rviz2": False,
        "robot_state_publisher": True,
    }
    assert not any(each.parameters["use_sim_time"] for each in programs.values())
    assert (parameters.imu_topic, parameters.memory_file) == ("focus_demo/imu", "")


@pytest.mark.parametrize(
    ("arguments", "topic"),
    [
        ({}, "focus_odometry/joint_states"),
        ({"config": "unitree_g1"}, "joint_states"),
        ({"config": "unitree_g1", "republish_rate": "0"}, "focus_odometry/joint_states"),
        ({"config": "agibot_x2", "joint_states_topic": "/legs", "republished_joints_topic": "/all"}, "/all"),
        ({"joint_states_topic": "/legs"}, "focus_odometry/joint_states"),
    ],
)
def test_robot_state_publisher_gets_the_joints_that_the_node_republishes(arguments, topic):
    programs, parameters, _ = planned(robot_state_publisher="true", urdf="urdf/a3_ultra.urdf", **arguments)
    assert programs["robot_state_publisher"].remappings == [("joint_states", topic)]
    assert parameters.republish_rate and parameters.republished_joints_topic.replace("~", "focus_odometry") == topic


def test_standard_joints_go_straight_to_robot_state_publisher():
    programs, parameters, _ = planned(robot_state_publisher="true", joint_states_topic="/joint_states")
    assert programs["robot_state_publisher"].remappings == [("joint_states", "/joint_states")]
    assert not parameters.republish_rate


def test_nav2_is_one_argument():
    programs, parameters, _ = planned(nav2="true")
    assert parameters.scan_frame == "base_scan" and "robot_state_publisher" in programs
    assert not programs["focus_node"].remappings
    programs, parameters, _ = planned(nav2="true", robot_state_publisher="false", scan_frame="level")
    assert list(programs) == ["focus_node"] and parameters.scan_frame == "level"


def test_a_namespace_prefixes_the_frames_or_with_nav2_holds_tf():
    programs, _, _ = planned(robot_state_publisher="true", namespace="one")
    assert programs["robot_state_publisher"].parameters["frame_prefix"] == "one/"
    programs, _, _ = planned(nav2="true", rviz="true", robot_localization="true", namespace="one")
    assert all({("/tf", "tf"), ("/tf_static", "tf_static")} <= set(each.remappings) for each in programs.values())
    assert "frame_prefix" not in programs["robot_state_publisher"].parameters
    assert programs["ekf_node"].parameters["world_frame"] == "odom"


def test_all_programs_follow_the_files_time_and_the_nodes_private_topic(tmp_path):
    (tmp_path / "a.yaml").write_text("/**:\n  ros__parameters: {use_sim_time: true, odom_topic: ~/odom}")
    programs, _, _ = planned(config=str(tmp_path / "a.yaml"), rviz="true", robot_localization="true")
    assert all(each.parameters["use_sim_time"] for each in programs.values())
    assert (
        programs["ekf_node"].parameters["odom0"] == dict(programs["rviz2"].remappings)["odom"] == "focus_odometry/odom"
    )


def test_the_demo_starts_no_robot_state_publisher_if_told_so():
    assert "robot_state_publisher" not in planned(demo="true", rviz="true", robot_state_publisher="false")[0]


def test_the_log_says_that_the_ekf_leaves_the_map_without_a_transform():
    assert "no transform from the map" in planned(robot_localization="true", pose_topic="slam")[2]


def test_the_ekf_gets_the_robots_frames_and_the_transform(tmp_path):
    programs, parameters, _ = planned(config="unitree_g1", robot_localization="true", namespace="one", odom_topic="o")
    ekf = programs["ekf_node"].parameters
    assert (ekf["base_link_frame"], ekf["world_frame"], ekf["odom0"]) == ("one/pelvis", "one/odom", "o")
    assert not parameters.publish_tf

    above = fixed_link("pelvis_link", "root").replace('<link name="pelvis_link"/>', '<link name="root"/>')
    (tmp_path / "a.urdf").write_text(A3.urdf.replace("</robot>", above + "</robot>"))
    programs, _, _ = planned(robot_localization="true", nav2="true", urdf=str(tmp_path / "a.urdf"))
    assert programs["ekf_node"].parameters["base_link_frame"] == "root"


def test_what_cannot_start_is_named_and_the_node_keeps_its_transform():
    programs, parameters, notes = planned(lambda _: False, rviz="true", nav2="true", robot_localization="true")
    assert list(programs) == ["focus_node"] and parameters.publish_tf and parameters.scan_frame
    assert all(f"-{name}" in notes for name in ("rviz2", "robot-state-publisher", "robot-localization"))
    assert "urdf is empty" in planned(config="unitree_g1", nav2="true")[2]
    (_,), (note,) = plan({"config": "none", "rviz": "true"}, (), lambda _: True)
    assert note.startswith("Only the odometry is started. The configuration file")
