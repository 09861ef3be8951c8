"""The makers' own messages over DDS."""

import importlib
import itertools
import sys
import time

import numpy as np
import pytest
from bench import DEFAULTS, Driver, poses_of, short_walk
from maker_messages import Encoder, low_states
from nav_msgs.msg import Odometry as OdometryMessage
from walker import walk

from focus_odometry.estimation.messages import stamp_ns
from focus_odometry.estimation.odometry import Odometry
from focus_odometry.estimation.status import Level
from focus_odometry.parameters import Parameters
from focus_odometry.recordings.playback import play
from focus_odometry.ros.sensor_input import SENSOR_QOS

TOPICS = {"imu_topic": "/lowstate", "joint_states_topic": "lowstate"}
# The times of arrival are drawn, so that the result does not depend on how busy the machine is.
JITTERED_NODE = """
import itertools, random
from focus_odometry.estimation.adapters.reader import TopicReader
from focus_odometry.ros.main import main

random.seed(0)
jittered = (sent + round(random.expovariate(1e-6)) for sent in itertools.count({}, 2_000_000))
arrivals = itertools.accumulate(jittered, max)

def read(reader, data, now_ns, read=TopicReader.read):
    return read(reader, data, next(arrivals) if len(data) > 8 else now_ns)

TopicReader.read = read
main()
"""


def episode():
    return walk(3.0, imu_rate=500, joint_rate=500)


def low_state_class(package):
    pytest.importorskip(package)
    return importlib.import_module(f"{package}.msg").LowState


def start(bench, package):
    settings = {**TOPICS, "joint_names": f"[{', '.join(episode().joint_names)}]"}
    assignments = itertools.chain(*(("-p", f"{name}:={value}") for name, value in settings.items()))
    bench.run(sys.executable, "-c", JITTERED_NODE.format(episode().imu_stamps_ns[0]), "--ros-args", *assignments)
    odometry = bench.record(OdometryMessage, "/odom")
    publisher = bench.publisher(low_state_class(package), "/lowstate", SENSOR_QOS)
    # A publisher sees the subscription before it is seen. A message that cannot be decoded shows when it is.
    timer = bench.node.create_timer(0.1, lambda: publisher.publish(bytes((0, 1, 0, 0, 0, 0, 0, 0))))
    bench.report(lambda report: "dropped, /lowstate: cannot be decoded" in report.values)
    bench.node.destroy_timer(timer)
    return publisher, odometry


@pytest.mark.parametrize("package", ["unitree_hg", "booster_interface"])
def test_a_low_state_gives_the_trajectory_of_the_standard_messages(bench, package):
    messages = low_states(Encoder(), f"{package}/msg/LowState", episode())
    standard = list(play(((sample, sample.stamp_ns) for sample in episode().samples()), Odometry(Parameters())))
    publisher, odometry = start(bench, package)
    for index, message in enumerate(messages):
        # Ten messages make a pose. The node holds up to a second of them at its start.
        bench.wait_for(lambda index=index: index < 10 * len(odometry) + 600)
        publisher.publish(message)
        time.sleep(0.002)  # Faster, the transport below the queue would be the limit.
    bench.wait_for(lambda: len(odometry) >= 140)
    expected = {estimate.stamp_ns: estimate.position for estimate in standard}
    errors = poses_of(odometry)[:, :3] - [expected[stamp_ns(message)] for message in odometry]
    assert np.linalg.norm(errors, axis=1).max() < 0.02


def test_the_linkage_s_mode_is_named(bench):
    message = Encoder().low_state("unitree_hg/msg/LowState", *itertools.islice(episode().samples(), 2), mode_pr=1)
    publisher, odometry = start(bench, "unitree_hg")
    bench.node.create_timer(0.02, lambda: publisher.publish(message))
    assert bench.report_saying("'/lowstate' has mode_pr 1").level == Level.ERROR
    assert not odometry


def test_a_package_that_is_not_sourced_is_named(bench):
    bench.node.create_publisher(low_state_class("unitree_hg"), "/lowstate", SENSOR_QOS)
    program = "import sys; sys.modules['unitree_hg'] = None; from focus_odometry.ros.main import main; main()"
    topics = ("-p", "imu_topic:=/lowstate", "-p", "joint_states_topic:=/lowstate")
    node = bench.run(sys.executable, "-c", program, "--ros-args", *topics)
    report = bench.report_saying("the package unitree_hg is not in this environment", "unitreerobotics/unitree_ros2")
    assert report.level == Level.ERROR and node.log.count("[ERROR]") == 1


def test_a_message_that_cannot_be_decoded_is_dropped_and_counted(bench):
    bench.start_node()
    driver, samples = Driver(bench), list(short_walk().samples())
    driver.walk(samples[:600])
    for publisher in (driver.player.imu_publisher, driver.player.joint_publisher):
        publisher.publish(bytes((0, 1, 0, 0, *[255] * 20)))
    assert len(driver.play(samples[600:])) > 90
    values = bench.report().values
    for topic in (DEFAULTS.imu_topic, DEFAULTS.joint_states_topic):
        assert values[f"dropped, {topic}: cannot be decoded"] == "1"
