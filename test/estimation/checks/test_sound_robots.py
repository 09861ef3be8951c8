"""A sound robot never loses its poses, and a refusal costs only the position's certainty and ends by itself."""

import dataclasses
import math

import faults
import numpy as np
import pytest
from faults import SECOND
from mishaps import knocked_over, on_a_cart, standing
from odometry_runs import assert_sound, feed, noisy, odometry_for, run, walk_stream
from scipy.spatial.transform import Rotation
from situations import outcome, simulated

from focus_odometry.estimation.samples import ImuSample, JointSample
from focus_odometry.estimation.status import Level
from focus_odometry.recordings.playback import Refusal, frames_of


def yaw_of(estimate):
    return Rotation.from_quat(estimate.orientation_xyzw).as_euler("ZYX")[0]


def yaw_sigma(estimate):
    return math.sqrt(estimate.pose_covariance[5, 5])


@pytest.mark.parametrize(
    ("suite", "seconds"),
    [("knocked_over_a3", 34.0), ("gantry_start_a3", 18.0), ("lifted_in_mid_walk_a3", 28.0), ("lying", 20.0)],
)
def test_a_robot_off_its_feet_keeps_its_poses_and_its_heading(suite, seconds):
    pytest.importorskip("mujoco")
    result = outcome(simulated(suite, seconds))
    assert len(result.estimates) >= 50 * seconds - 2 and not result.warnings
    assert result.is_covered() and abs(result.heading_degrees[-1]) < 3.0 and result.tilt_degrees[-1] < 3.0
    assert yaw_sigma(result.estimates[-1]) < math.radians(5.0)
    assert any("the robot is" in lapse.what for lapse in result.status.lapses)


@pytest.mark.parametrize("fault", [list, faults.no_orientation], ids=["with a report", "without"])
def test_a_robot_that_kicks_on_the_floor_and_then_stands_is_never_refused(fault):
    result = run(fault(faults.stream_of(knocked_over())))
    assert (len(result.estimates), result.warnings) == (549, [])
    assert yaw_of(result.estimates[-1]) == pytest.approx(1.0, abs=math.radians(3.0))


def test_an_imu_on_its_side_is_a_warning_and_covered_while_the_robot_stands():
    stream = faults.remounted(Rotation.from_euler("y", math.pi / 2))(faults.stream_of(noisy(standing(3.0, 100))))
    estimates, _, status = run(stream)
    assert status.level == Level.WARN and "imu_frame" in status.reason
    assert all(estimate.pose_covariance[4, 4] > 1.0 for estimate in estimates)


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_leg_that_freezes_is_named_within_half_a_second(side):
    stream, notices = faults.frozen_leg(side, 5.0)(walk_stream()), []
    odometry = odometry_for(on_notice=notices.append)
    estimates = feed(odometry, faults.cut(stream, 0.0, 5.5))
    assert f"for the {side} leg" in odometry.refusal
    assert estimates[-1].stamp_ns - stream[0][1] < 5.2 * SECOND


TURNING = {"seconds": 14.0, "curvature": 0.5}
INTERRUPTIONS = {
    "a frozen leg": faults.frozen_leg("left", 4.0, 4.0),
    "a wrong sign": faults.with_angles(lambda a: a | {n: -a[n] for n in a if "hip_pitch" in n}, 4.0, 8.0),
    "silent joints": faults.gap(JointSample, 4.0, 4.0),
}


@pytest.mark.parametrize("report", [list, faults.no_orientation], ids=["with a report", "without"])
@pytest.mark.parametrize("name", INTERRUPTIONS)
def test_the_heading_runs_on_while_the_joints_are_refused(name, report):
    stream = report(walk_stream(**TURNING))
    sound, estimates = feed(odometry_for(), stream), feed(odometry_for(), INTERRUPTIONS[name](stream))
    assert_sound(estimates)
    (index,) = np.flatnonzero(np.diff([each.stamp_ns for each in estimates]) > SECOND // 2)
    resumed = estimates[index + 1]
    twin = next(each for each in sound if each.stamp_ns == resumed.stamp_ns)
    assert (
        Rotation.from_quat(resumed.orientation_xyzw) * Rotation.from_quat(twin.orientation_xyzw).inv()
    ).magnitude() < 0.05
    assert yaw_of(estimates[-1]) == pytest.approx(yaw_of(sound[-1]), abs=0.03)
    assert yaw_sigma(estimates[-1]) < 2 * yaw_sigma(sound[-1])
    assert np.linalg.norm(resumed.position - twin.position) < 2 * math.sqrt(resumed.pose_covariance[0, 0])


def test_after_a_frozen_imu_the_heading_is_covered():
    stream = walk_stream(**TURNING)
    sound, last = (feed(odometry_for(), each)[-1] for each in (stream, faults.frozen(ImuSample, 4.0, 4.0)(stream)))
    assert 0.3 < abs(math.remainder(yaw_of(last) - yaw_of(sound), math.tau)) < 2 * yaw_sigma(last)


def test_a_refusal_ends_on_a_robot_that_stands_and_a_recording_is_refused_all_the_same():
    wrong = faults.rewired(reversals=["hip_pitch"])(walk_stream(4.0))
    late_ns = 4 * SECOND + 5 * faults.MILLISECOND
    still = [
        (s._replace(stamp_ns=s.stamp_ns + late_ns), at + late_ns)
        for s, at in faults.stream_of(noisy(standing(6.0, 200)))
    ]
    odometry = odometry_for()
    feed(odometry, wrong)
    assert "wrong sign" in odometry.refusal
    assert len(feed(odometry, still)) > 50 and not odometry.refusal
    status = odometry.status()
    assert status.level == Level.WARN and "wrong sign" in status.reason
    with pytest.raises(Refusal, match="wrong sign"):
        run(wrong + still)


def test_a_leg_that_is_held_still_in_the_air_is_not_frozen():
    """Coarse encoders repeat one reading then, while the other leg's kicks shake the body."""
    pytest.importorskip("mujoco")
    episode = simulated("hanging", 8.0)
    stream = faults.frozen_leg("left", 3.0)(faults.stream_of(episode))
    assert "frames: refused" not in run(stream, episode.robot).status.dropped


def test_stiff_legs_on_a_cart_are_not_frozen_while_their_efforts_change():
    stream = faults.stream_of(on_a_cart(5.0))
    assert len(run(stream).estimates) == 249
    with pytest.raises(Refusal, match="repeats one reading"):
        run(faults.frozen(JointSample, 0.02)(stream))


def test_both_legs_encoders_that_freeze_stay_named_though_the_efforts_change():
    stream, notices = walk_stream(), []
    frozen = faults.together(faults.frozen_leg("left", 3.0), faults.frozen_leg("right", 3.0))(stream)
    estimates = feed(odometry_for(on_notice=notices.append), frozen)
    assert [notice.level for notice in notices] == [Level.ERROR] and "repeats one reading" in notices[0].text
    assert estimates[-1].stamp_ns - stream[0][1] < 3.5 * SECOND


def test_a_gap_does_not_end_a_refusal_that_the_steps_showed():
    notices, wrong = [], faults.rewired(reversals=["hip_pitch"])(walk_stream(12.0))
    estimates = feed(odometry_for(on_notice=notices.append), faults.gap(faults.BOTH, 6.0, 1.0)(wrong))
    assert [notice.level for notice in notices] == [Level.ERROR]
    assert estimates[-1].stamp_ns - wrong[0][1] < 5 * SECOND


def test_the_warning_ends_once_a_disturbed_orientation_is_used_again():
    result = run(faults.replaced(ImuSample, 2.0, 4.0, orientation_xyzw=(0.0, 0.0, 0.0, 1.0))(walk_stream(14.0)))
    assert sum("estimated without it" in text for text in result.warnings) == 1
    assert "estimated without it" not in result.status.reason


def test_a_gyro_that_turns_to_degrees_in_mid_walk_is_named_at_once():
    stream = faults.scaled(ImuSample, math.degrees(1), "angular_velocity", start=6.0)(walk_stream(**TURNING))
    odometry = odometry_for()
    estimates = feed(odometry, faults.cut(stream, 0.0, 8.5))
    assert odometry.fault.advice == {"angular_velocity_unit": "deg/s"}
    assert estimates[-1].stamp_ns - stream[0][1] < 8.1 * SECOND


def test_the_gyros_bias_widens_the_heading_in_a_refusal_after_a_rest():
    still = faults.no_orientation(faults.stream_of(noisy(standing(23.0, 100))))
    estimates = feed(odometry_for(), faults.with_angles(lambda a: dict.fromkeys(a, 5.0), 2.0, 20.0)(still))
    (index,) = np.flatnonzero(np.diff([each.stamp_ns for each in estimates]) > SECOND)
    before, after = estimates[index : index + 2]
    assert yaw_sigma(after) ** 2 - yaw_sigma(before) ** 2 > (10 * before.calibration.sigmas["gyro_bias"][2]) ** 2


def test_batches_and_spare_time_change_no_estimate_around_a_refusal():
    stream = INTERRUPTIONS["a wrong sign"](walk_stream(**TURNING))
    singly, at_once = feed(odometry_for(), stream), odometry_for().add(stream)
    assert np.array_equal([each.position for each in singly], [each.position for each in at_once])
    assert np.array_equal(singly[-1].pose_covariance, at_once[-1].pose_covariance)


@pytest.mark.parametrize("seconds", [0.3, 2.6, 5.0], ids=["held", "in a search", "refused"])
def test_a_reset_leaves_nothing_of_a_fault_that_was_mended(seconds):
    sound = walk_stream(10.0)
    wrong = faults.cut(faults.rewired(reversals=["hip_pitch"])(sound), 0.0, seconds)
    odometry = odometry_for()
    feed(odometry, wrong)
    odometry.reset()
    assert len(feed(odometry, faults.cut(sound, seconds))) >= 50 * (10 - seconds) - 5
    assert odometry.status().level == Level.OK and odometry.status().steps_are_checked


def test_a_large_gyro_bias_at_rest_is_no_unit_no_shaking_and_no_step():
    """The bias is 57 times the report's noise, the body vibrates, and coarse encoders repeat one reading."""
    episode, rng = standing(6.0, 100), np.random.default_rng(0)
    noise = Rotation.from_rotvec(rng.normal(0.0, 1e-5, (600, 3)) + np.outer(np.arange(600), (0, 0, 2e-5)))
    episode = dataclasses.replace(
        episode,
        imu_angular_velocities=rng.normal((0.08, 0.05, 0.07), 0.002, (600, 3)),
        imu_accelerations=rng.normal(episode.imu_accelerations, 0.2),
        imu_orientations_xyzw=(noise * Rotation.from_quat(episode.imu_orientations_xyzw)).as_quat(),
    )
    result = run(faults.stream_of(episode))
    assert len(result.estimates) == 299 and not result.status.steps_are_checked


def test_a_pose_that_is_set_in_a_refusal_is_the_next_one():
    stream, odometry = faults.frozen_leg("left", 3.0, 2.0)(walk_stream()), odometry_for()
    feed(odometry, faults.cut(stream, 0.0, 4.0))
    odometry.set_pose((5.0, 6.0, 1.0), (0.0, 0.0, 1.0, 0.0))
    first = feed(odometry, faults.cut(stream, 4.0))[0]
    assert first.position == pytest.approx((5.0, 6.0, 1.0)) and abs(yaw_of(first)) == pytest.approx(math.pi)


def test_a_simulator_that_starts_again_mended_is_accepted():
    sound, notices = walk_stream(), []
    again = faults.looped(sound)[len(sound) :]
    odometry = odometry_for(on_notice=notices.append)
    feed(odometry, faults.rewired(reversals=["hip_pitch"])(sound))
    assert len(feed(odometry, again)) > 390 and odometry.status().steps_are_checked
    assert [notice.level for notice in notices if notice.level != Level.WARN] == [Level.ERROR, Level.OK]


def test_a_start_on_tiptoe_in_a_burst_of_speed_keeps_the_reported_orientation():
    def pushed(sample):
        x, y, z = sample.acceleration
        return sample._replace(acceleration=(x + 2.0, y, z))

    on_tiptoe = faults.with_angles(lambda a: a | {n: a[n] + 0.2 for n in a if "ankle_pitch" in n}, 0.0, 0.6)
    stream = on_tiptoe(faults.changed(ImuSample, pushed, 0.0, 0.5)(walk_stream(4.0)))
    frames = frames_of(stream, odometry_for().parameters, odometry_for().robot)
    assert len(frames) == 200 and all(frame.orientation is not None for frame in frames[1:])
