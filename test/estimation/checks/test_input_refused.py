"""Faults that must be refused, with the setting that mends them."""

import math

import faults
import pytest
import walker
from odometry_runs import SAME, feed, largest_distance, odometry_for, run, walk_stream
from scipy.spatial.transform import Rotation

from focus_odometry.estimation.samples import ImuSample, JointSample
from focus_odometry.estimation.status import Level
from focus_odometry.recordings.playback import Refusal

MENDED_BY = {
    "acceleration_unit:=g": faults.in_g,
    "acceleration_includes_gravity:=false": faults.gravity_removed,
    "angular_velocity_unit:=deg/s": faults.gyro_in_degrees,
    "joint_unit:=deg": faults.joints_in_degrees,
    "orientation_convention:=ned": faults.ned,
    "orientation_convention:=ned_frd": faults.ned_frd,
    "orientation_order:=wxyz": faults.w_first,
    "imu_axes:=frd": faults.remounted(faults.FRD),
    "joint_clock_offset:=-1000.000": faults.shifted(JointSample, 1000.0),
    "joint_clock_offset:=0.700": faults.shifted(JointSample, -0.7),
}


def setting(assignment):
    return dict([assignment.split(":=")])


def refusal_of(stream, **settings):
    with pytest.raises(Refusal) as caught:
        run(stream, **settings)
    assert "\n" not in str(caught.value)
    return caught.value.fault


@pytest.mark.parametrize("advice", MENDED_BY)
def test_no_pose_and_one_error_that_names_the_setting(advice):
    notices, stream = [], MENDED_BY[advice](walk_stream())[:1200]
    odometry = odometry_for(on_notice=notices.append)
    assert not feed(odometry, stream)
    assert odometry.fault.advice == setting(advice)
    status = odometry.status(stream[-1][1])
    assert status.level == Level.ERROR
    assert advice in status.reason
    assert [notice.level for notice in notices] == [Level.ERROR]


@pytest.mark.parametrize("advice", MENDED_BY)
def test_the_same_once_it_is_set(advice):
    stream = walk_stream()[:900]
    result = run(MENDED_BY[advice](stream), **setting(advice))
    assert len(result.estimates) > 140
    assert largest_distance(result.estimates, run(stream).estimates) < 1e-6
    assert not result.warnings


@pytest.mark.parametrize("advice", MENDED_BY)
def test_a_recording_that_starts_at_rest_is_refused_too(advice):
    assert refusal_of(MENDED_BY[advice](walk_stream(start_at=3.0, yaw=math.pi))).advice == setting(advice)


@pytest.mark.parametrize(
    ("wrong", "advice"),
    [
        ({"acceleration_unit": "g"}, "acceleration_unit:=m/s^2"),
        ({"acceleration_includes_gravity": False}, "acceleration_includes_gravity:=true"),
        ({"angular_velocity_unit": "deg/s"}, "angular_velocity_unit:=rad/s"),
        ({"joint_unit": "deg"}, "joint_unit:=rad"),
        ({"orientation_order": "wxyz"}, "orientation_order:=xyzw"),
        ({"orientation_convention": "ned"}, "orientation_convention:=enu"),
        ({"imu_axes": "frd"}, "imu_axes:=urdf"),
        ({"joint_clock_offset": 2.0}, "joint_clock_offset:=0.000"),
    ],
)
def test_a_setting_that_sound_input_contradicts(wrong, advice):
    assert refusal_of(walk_stream(), **wrong).advice == setting(advice)


def test_degrees_per_second_without_an_orientation():
    stream = faults.no_orientation(faults.gyro_in_degrees(walk_stream()))
    assert refusal_of(stream).advice == {"angular_velocity_unit": "deg/s"}


@pytest.mark.parametrize("offset", [-0.1, 0.15, 0.3, 3.0, 1e6])
def test_two_clocks_in_a_bag_whose_receive_times_are_its_stamps(offset):
    samples = sorted((sample for sample, _ in faults.shifted(JointSample, offset)(walk_stream())), key=lambda s: s[0])
    advice = refusal_of([(sample, sample.stamp_ns) for sample in samples]).advice
    assert float(advice["joint_clock_offset"]) == pytest.approx(-offset, abs=0.005)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (faults.without_joint("left_knee_joint"), "lacks the joint(s) left_knee_joint."),
        (faults.thinned(ImuSample, 8), "comes at 25 Hz, and the minimum is 40 Hz"),
        (faults.thinned(JointSample, 10), "comes at 10 Hz"),
        (faults.replaced(ImuSample, stamp_ns=walker.START_NS), "stamp_source:=receive"),
        (faults.filled(math.nan, "positions"), "not finite"),
        (faults.replaced(ImuSample, acceleration=(0.0,) * 3, angular_velocity=(0.0,) * 3), "reads exactly zero"),
        (faults.remounted(Rotation.from_euler("z", math.pi / 2)), "turned by about 90 degrees"),
        (faults.remounted(Rotation.from_euler("y", math.pi / 2)), "imu_frame"),
        (faults.together(faults.no_orientation, faults.scaled(ImuSample, -1, "angular_velocity")), "mirrored"),
        (faults.frozen(ImuSample, 1.0), "repeats one reading"),
        (faults.frozen(JointSample, 1.0), "repeats one reading"),
        (faults.together(faults.replaced(JointSample, velocities=()), faults.frozen(JointSample, 0.02)), "repeats one"),
        (faults.replaced(ImuSample, acceleration=(math.nan,) * 3), "linear_acceleration_covariance[0] is -1"),
        (faults.replaced(ImuSample, angular_velocity=(math.nan,) * 3), "carries no angular_velocity"),
    ],
)
def test_other_causes_are_named(fault, words):
    assert words in refusal_of(fault(walk_stream())).text


@pytest.mark.parametrize("start_at", [0.0, 3.0])
def test_a_clock_offset_that_could_be_a_late_topic_is_named_by_the_steps(start_at):
    advice = refusal_of(faults.shifted(JointSample, -0.3)(walk_stream(start_at=start_at, yaw=math.pi))).advice
    assert float(advice["joint_clock_offset"]) == pytest.approx(0.3, abs=0.005)


def test_a_topic_that_only_arrives_late_is_never_refused():
    result = run(faults.delayed(JointSample, 0.35)(walk_stream(start_at=3.0, yaw=math.pi)))
    assert (len(result.estimates), result.warnings) == (400, [])


@pytest.mark.parametrize("has_gravity", [True, False])
def test_an_acceleration_in_the_worlds_axes_is_named_and_read(has_gravity):
    sound, settings = walk_stream(yaw=2.0), {"acceleration_includes_gravity": has_gravity}
    stream = faults.changed(ImuSample, faults.in_world_axes)(sound if has_gravity else faults.gravity_removed(sound))
    assert refusal_of(stream, **settings).advice == {"acceleration_axes": "world"}
    assert largest_distance(run(stream, acceleration_axes="world", **settings).estimates, run(sound).estimates) < 1e-6
    as_sensed = sound if has_gravity else faults.gravity_removed(sound)
    assert refusal_of(as_sensed, acceleration_axes="world", **settings).advice == {"acceleration_axes": "imu"}


def test_angles_from_zero_to_a_full_turn_are_taken_into_the_joints_range():
    wrapped = faults.changed(JointSample, lambda s: s._replace(positions=[each % math.tau for each in s.positions]))
    result = run(wrapped(walk_stream()))
    assert largest_distance(result.estimates, run(walk_stream()).estimates) < 1e-6
    assert not result.warnings


def test_stamps_that_stand_still_are_mended_by_receive_times():
    stream = faults.replaced(ImuSample, stamp_ns=walker.START_NS)(walk_stream())
    assert largest_distance(run(stream, stamp_source="receive").estimates, run(walk_stream()).estimates) < SAME


def test_a_method_that_needs_efforts_says_so():
    stream = faults.replaced(JointSample, efforts=())(walk_stream())
    assert "effort" in refusal_of(stream, method="torque_threshold").text


def test_a_driver_that_comes_back_mended_is_accepted():
    notices, stream = [], walk_stream()
    odometry = odometry_for(on_notice=notices.append)
    assert not feed(odometry, faults.in_g(faults.cut(stream, 0.0, 3.0)))
    assert len(feed(odometry, faults.cut(stream, 4.0))) > 190
    assert [notice.level for notice in notices if "A gap" not in notice.text] == [Level.ERROR, Level.OK]


def test_a_driver_that_comes_back_in_other_units_is_refused():
    odometry, stream = odometry_for(), walk_stream()
    assert feed(odometry, faults.cut(stream, 0.0, 3.0))
    late = feed(odometry, faults.in_g(faults.cut(stream, 4.0)))
    assert all(estimate.stamp_ns <= walker.START_NS + 3 * faults.SECOND for estimate in late)
    assert "acceleration_unit:=g" in odometry.refusal
