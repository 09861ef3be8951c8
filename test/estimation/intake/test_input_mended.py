"""Faults that must not change the trajectory."""

import dataclasses
import functools
import math

import faults
import numpy as np
import pytest
import walker
from faults import BOTH
from odometry_runs import SAME, assert_sound, largest_distance, run, walk_stream
from scipy.spatial.transform import Rotation

from focus_odometry.estimation.samples import ImuSample, JointSample
from focus_odometry.estimation.status import Level


@functools.cache
def clean():
    return run(walk_stream())


def assert_same(result, tolerance=SAME):
    assert_sound(result.estimates)
    assert abs(len(result.estimates) - len(clean().estimates)) <= 2
    assert largest_distance(result.estimates, clean().estimates) <= tolerance


def path_from_start(positions, quaternion, base_yaw=0.0):
    yaw = Rotation.from_quat(quaternion).as_euler("ZYX")[0] + base_yaw
    return Rotation.from_euler("z", -yaw).apply(positions - positions[0])


def largest_error(estimates, episode):
    truth, stamps_ns = episode.truth, [estimate.stamp_ns for estimate in estimates]
    times, known = ((np.array(each) - walker.START_NS) * 1e-9 for each in (stamps_ns, truth.stamps_ns))
    true = np.column_stack([np.interp(times, known, axis) for axis in truth.positions.T])
    ours = path_from_start(np.array([estimate.position for estimate in estimates]), estimates[0].orientation_xyzw)
    theirs = path_from_start(true, truth.orientations_xyzw[np.searchsorted(truth.stamps_ns, stamps_ns[0])])
    return np.linalg.norm(ours - theirs, axis=1).max()


def test_clean_input_gives_every_frame_and_no_complaint():
    estimates, warnings, status = clean()
    assert len(estimates) == 400
    assert largest_error(estimates, walker.walk(8.0, imu_rate=200)) < 0.03
    assert (warnings, status.level, status.dropped) == ([], Level.OK, {})
    assert (status.imu.rate_hz, status.joints.rate_hz) == pytest.approx((200, 100))


EXACTLY_THE_SAME = {
    "a quaternion that is not of unit length": faults.scaled(ImuSample, -3.0, "orientation_xyzw"),
    "every message twice": faults.repeated(1.0),
    "arrivals in bursts": faults.bursts(0.2, stamped_on_arrival=False),
    "joints that arrive late": faults.delayed(JointSample, 0.15),
    "joints in another order among others": faults.changed(JointSample, faults.among_others),
    "joints split over messages": faults.split(3),
}
NEARLY_THE_SAME = {
    "effort empty": faults.replaced(JointSample, efforts=()),
    "a zero quaternion": faults.replaced(ImuSample, orientation_xyzw=(0.0, 0.0, 0.0, 0.0)),
    "no orientation": faults.no_orientation,
    "an orientation that ends": faults.replaced(ImuSample, 4.0, orientation_xyzw=None),
    "out of order": faults.shuffled(0.1, 0.015),
    "repeated stamps from a coarse clock": faults.coarse_stamps(0.02),
    "stamps in bursts": faults.bursts(0.05),
    "the IMU's stamps in long bursts": faults.bursts(0.16, ImuSample),
    "a gap in the IMU": faults.gap(ImuSample, 4.1, 0.2),
    "a gap in the joints": faults.gap(JointSample, 4.1, 0.2),
    "a tenth of the messages lost": faults.changed(BOTH, lambda _: None, share=0.1),
    "joints split over messages with their own stamps": faults.split(2, 0.003),
    "velocities empty": faults.replaced(JointSample, velocities=()),
    "velocities NaN": faults.filled(math.nan, "velocities"),
    "velocities zero": faults.filled(0.0, "velocities"),
}


@pytest.mark.parametrize("name", EXACTLY_THE_SAME)
def test_exactly_the_same(name):
    result = run(EXACTLY_THE_SAME[name](walk_stream()))
    assert_same(result, tolerance=1e-6)
    assert not result.warnings


def test_efforts_that_are_not_numbers_are_exactly_as_none():
    none, nans = (
        run(fault(walk_stream())) for fault in (NEARLY_THE_SAME["effort empty"], faults.filled(math.nan, "efforts"))
    )
    assert largest_distance(nans.estimates, none.estimates) <= 1e-6
    assert not nans.warnings


@pytest.mark.parametrize("name", NEARLY_THE_SAME)
def test_nearly_the_same(name):
    result = run(NEARLY_THE_SAME[name](walk_stream()))
    assert_same(result)
    assert not result.warnings


LEAN = Rotation.from_euler("y", 14, degrees=True)
IDENTITY = (0.0, 0.0, 0.0, 1.0)
WITH_ONE_WARNING = {
    "stuck at identity": (faults.replaced(ImuSample, orientation_xyzw=IDENTITY), "orientation is stuck"),
    "stuck later": (faults.replaced(ImuSample, 4.0, orientation_xyzw=IDENTITY), "use_orientation:=false"),
    "zeroed while leaning": (faults.reoriented(lambda reported: LEAN * reported), "estimated without it"),
    "all stamps zero": (faults.replaced(BOTH, stamp_ns=0), "receive times are used"),
    "zero, with a tenth lost": (
        faults.together(faults.replaced(BOTH, stamp_ns=0), faults.changed(BOTH, lambda _: None, share=0.1)),
        "receive times are used",
    ),
    "the joints' stamps zero": (faults.replaced(JointSample, stamp_ns=0), "receive times are used"),
    "a slow second publisher": (faults.second_publisher(10), "second publisher"),
    "a fast one on its own clock": (faults.second_publisher(200, clock_offset=-500.0), "second publisher"),
    "one beside split messages": (faults.together(faults.second_publisher(10), faults.split(2)), "second publisher"),
    "velocities in deg/s": (faults.scaled(JointSample, 57.3, "velocities"), "they are ignored"),
}


@pytest.mark.parametrize("name", WITH_ONE_WARNING)
def test_the_same_with_one_warning(name):
    fault, words = WITH_ONE_WARNING[name]
    result = run(fault(walk_stream()))
    assert_same(result)
    (warning,) = result.warnings
    assert words in warning
    assert result.status.level == Level.WARN


def test_the_second_publishers_value_for_a_joint_whose_limits_exclude_zero():
    robot = dataclasses.replace(walker.A3, urdf=walker.A3.urdf.replace('lower="-0.122173048"', 'lower="0.1"'))
    built = robot.build()
    middle = (0.1 + built.upper_limits[built.joint_names.index("left_knee_joint")]) / 2
    stream = faults.second_publisher(100, value=lambda name: middle * ("knee" in name))(walk_stream())
    result = run(stream, robot)
    assert_same(result, tolerance=1e-6)
    assert "second publisher" in result.warnings[0]


@pytest.mark.parametrize("axis", "xy")
def test_an_orientation_that_was_zeroed_at_a_leaning_start_is_no_convention(axis):
    stream = faults.cut(walk_stream(start_at=3.0, yaw=math.pi), 0.0, 5.0)
    lean = Rotation.from_euler(axis, 14, degrees=True)
    estimates, (warning,), _ = run(faults.reoriented(lambda reported: lean * reported[0].inv() * reported)(stream))
    assert "estimated without it" in warning
    assert len(estimates) == 249
    assert largest_distance(estimates, run(stream).estimates) < SAME


@pytest.mark.parametrize(
    ("field", "limit", "sensor"), [("acceleration", 19.6, "accelerometer"), ("angular_velocity", 2.18, "gyro")]
)
def test_clipping_is_named(field, limit, sensor):
    def knock(sample):
        x, y, z = getattr(sample, field)
        return sample._replace(**{field: (x, y, z + 1.1 * limit)})

    knocked = faults.changed(ImuSample, knock, 1.0, 1.02)(walk_stream()[:600])
    assert not [text for text in run(knocked).warnings if "clips" in text]
    assert any(f"The {sensor} clips" in text for text in run(faults.clipped(field, limit)(knocked)).warnings)


def test_bad_numbers_are_dropped_and_counted():
    stream = faults.corrupted(0.03)(walk_stream())
    result = run(stream)
    assert_same(result)
    spoilt = sum(new is not old for (new, _), (old, _) in zip(stream, walk_stream(), strict=True))
    assert sum(result.status.dropped.values()) == spoilt > 50
    assert {"imu: not finite", "joints: not finite", "joints: arrays of unequal length"} <= set(result.status.dropped)


def test_finite_but_wild_numbers_are_dropped():
    result = run(faults.corrupted(0.01, values=(1e3, -1e4, 1e300))(walk_stream()))
    assert_same(result)
    assert {"imu: spike", "joints: spike"} <= set(result.status.dropped)


@pytest.mark.parametrize("error", [-100.0, -0.3, 0.3, 100.0])
def test_a_wild_stamp_now_and_then_is_dropped(error):
    def spoil(sample):
        return sample._replace(stamp_ns=sample.stamp_ns + round(error * faults.SECOND))

    result = run(faults.changed(BOTH, spoil, 0.5, 7.0, share=0.005)(walk_stream()))
    assert_same(result)
    assert not result.warnings


def test_one_topic_taken_seconds_before_the_other_loses_nothing():
    """As when a node that has fallen behind empties its two queues."""
    start, backlog = faults.cut(walk_stream(), 0.0, 3.0), faults.cut(walk_stream(), 3.0)
    assert_same(run(start + sorted(backlog, key=lambda item: isinstance(item[0], ImuSample))), tolerance=1e-6)


@pytest.mark.parametrize("robot", [walker.A3_ODD_FRAMES, walker.A3_TORSO_IMU], ids=["askew", "behind the waist"])
def test_an_imu_mounted_as_the_urdf_says(robot):
    result = run(walk_stream(robot=robot), robot)
    assert largest_error(result.estimates, walker.walk(8.0, imu_rate=200, robot=robot)) < 0.03
    assert not result.warnings


@pytest.mark.parametrize(("imu_rate", "joint_rate"), [(50, 50), (1000, 50), (50, 1000)])
def test_any_rate_from_50_to_1000_hz(imu_rate, joint_rate):
    rates = {"imu_rate": imu_rate, "joint_rate": joint_rate}
    result = run(walk_stream(4.0, **rates))
    assert len(result.estimates) == 200
    assert largest_error(result.estimates, walker.walk(4.0, **rates)) < 0.03
    assert ["Feed every message" in warning for warning in result.warnings] == [True] * (imu_rate == 50)
