"""Faulty input and settings, as far as only a node can show them. It shares its checks of samples with replay."""

import math

import numpy as np
import pytest
from bench import DEFAULTS, SECOND_NS, Driver, poses_of, short_walk
from sensor_msgs.msg import Imu
from std_msgs.msg import String
from walker import walk

from focus_odometry.estimation.messages import stamp_ns
from focus_odometry.estimation.samples import ImuSample
from focus_odometry.estimation.status import Level


def long_walk():
    return list(walk(12.0, imu_rate=200).samples())


def test_a_silent_topic_is_named_with_the_topics_of_its_type(bench):
    bench.node.create_publisher(Imu, "/other/imu", 1)
    bench.node.create_publisher(String, "/chatter", 1)
    node = bench.start_node(joint_states_topic="/chatter")
    report = bench.report_saying(f"'{DEFAULTS.imu_topic}' is silent", "imu_topic", "/other/imu", "std_msgs/msg/String")
    assert report.level == Level.ERROR
    assert report.message.count(DEFAULTS.imu_topic) == 1
    assert "/other/imu" in node.log


def test_wrong_units_are_refused_until_the_parameter_is_set(bench):
    samples = [
        each._replace(acceleration=tuple(value / 9.81 for value in each.acceleration))
        if isinstance(each, ImuSample)
        else each
        for each in short_walk().samples()
    ]
    refusing = bench.start_node()
    driver = Driver(bench)
    driver.connect(samples)
    with driver.streaming(samples):
        assert bench.report_saying("acceleration_unit").level == Level.ERROR
    assert not driver.odometry
    assert refusing.log.count("acceleration_unit") == 1

    bench.start_node("-r", "__ns:=/mended", acceleration_unit="g")
    assert len(Driver(bench, "/mended").walk(samples)) > 190
    assert not driver.odometry


def test_corrupt_messages_are_dropped_and_counted(bench):
    samples = list(short_walk().samples())
    for index in range(100, len(samples) - 100, 97):
        sample = samples[index]
        if isinstance(sample, ImuSample):
            samples[index] = sample._replace(angular_velocity=(math.nan, math.inf, 0.0))
        else:
            samples[index] = sample._replace(positions=sample.positions[:3])
    bench.start_node()
    odometry = Driver(bench).walk(samples)
    assert len(odometry) > 190 and np.isfinite(poses_of(odometry)).all()
    dropped = {key: int(value) for key, value in bench.report().values.items() if key.startswith("dropped, ")}
    assert sum(count for key, count in dropped.items() if "repeated" not in key) == 11


def test_zero_stamps_are_replaced_by_arrival_times(bench):
    node = bench.start_node()
    driver = Driver(bench)
    started_ns = bench.node.get_clock().now().nanoseconds
    samples = [sample._replace(stamp_ns=0) for sample in long_walk()]
    driver.connect(samples)
    with driver.streaming(samples):
        bench.wait_for(lambda: len(driver.odometry) > 25)
    stamps = [stamp_ns(message) for message in driver.odometry]
    assert started_ns < stamps[0] and stamps[-1] < bench.node.get_clock().now().nanoseconds + SECOND_NS
    assert np.all(np.diff(stamps) > 0)
    assert sum("zero" in line for line in node.log.splitlines()) == 1


def test_a_looped_bag_starts_afresh(bench):
    node = bench.start_node()
    driver = Driver(bench)
    first = driver.walk()
    samples = list(short_walk().samples())
    driver.send(samples[:360])
    bench.wait_for(lambda: stamp_ns(driver.odometry[-1]) < stamp_ns(first[-1]))
    driver.play(samples[360:])
    again = {stamp_ns(message): message for message in driver.odometry[len(first) :]}
    np.testing.assert_allclose(poses_of([again[stamp_ns(first[150])]]), poses_of([first[150]]), atol=0.02)
    assert node.log.count("jumped back") == 1


@pytest.mark.parametrize(
    ("parameters", "hint"),
    [
        ({"imu_topik": "/imu"}, "'imu_topic'"),
        ({"left_foot_frame": "left_soul"}, "'left_sole'"),
        ({"joint_clock_offset": 1e12}, "joint_clock_offset must be a number"),
    ],
)
def test_bad_settings_are_refused_and_the_node_stays_up(bench, parameters, hint):
    node = bench.start_node(**parameters)
    assert bench.report_saying(hint).level == Level.ERROR
    assert node.log.count(hint) == 1
    assert not bench.node.count_publishers("/odom")
