"""What the status and the covariance say of a pose that should not be trusted."""

import faults
import numpy as np
import pytest
import walker
from odometry_runs import feed, odometry_for, run, walk_stream

from focus_odometry.estimation.focus.legs import Legs
from focus_odometry.estimation.status import Level


@pytest.mark.parametrize(
    "fault",
    [
        faults.rewired(reversals=["hip_pitch"]),
        faults.rewired([("left", "right")]),
        faults.rewired([("hip_roll", "hip_yaw")]),
    ],
)
def test_a_miswired_robots_poses_are_covered_until_it_is_refused(fault):
    odometry, stream, truth = odometry_for(), fault(walk_stream()), walker.walk(8.0, imu_rate=200).truth
    estimates = feed(odometry, stream[:600])
    status = odometry.status(stream[599][1])
    assert status.level == Level.WARN and "first steps" in status.reason and not status.steps_are_checked
    estimates += feed(odometry, stream[600:])
    assert odometry.refusal
    for estimate in estimates[5:]:
        way = truth.positions[np.searchsorted(truth.stamps_ns, estimate.stamp_ns)] - truth.positions[2]
        error = (estimate.position - estimates[0].position - way)[:2]
        assert estimate.is_unchecked or estimate.support.is_lacking
        assert error @ np.linalg.solve(estimate.pose_covariance[:2, :2], error) < 6.0


def test_a_sound_robot_is_sure_of_itself_at_rest_and_after_its_first_steps():
    result = run(walk_stream(start_at=3.0, yaw=np.pi))
    standing, walking, last = result.estimates[100], result.estimates[225], result.estimates[-1]
    assert [each.is_unchecked for each in (standing, walking, last)] == [False, True, False]
    assert max(standing.pose_covariance[0, 0], last.pose_covariance[0, 0]) < 0.05**2 < walking.pose_covariance[0, 0]
    status = result.status
    assert (status.level, status.steps_are_checked, status.lapses) == (Level.OK, True, ())
    assert 0.0 < status.expected_error.next_metre < 0.02 < status.expected_error.next_minute


def test_an_expected_error_above_the_parameter_is_a_warning_with_a_cure():
    status = run(walk_stream(), max_expected_error=1e-4).status
    assert status.level == Level.WARN
    assert "The next metre may be off" in status.reason and status.expected_error.cause.cure in status.reason
    assert status.lapses[-1].end_ns == walker.START_NS + 8 * faults.SECOND


def test_lost_messages_raise_the_expected_error():
    lossy = faults.together(*(faults.gap(faults.BOTH, start, 0.3) for start in (4.0, 5.5, 7.0)))
    sound, status = (run(each(walk_stream())).status for each in (list, lossy))
    assert status.expected_error.next_metre > 3 * sound.expected_error.next_metre
    assert "lost messages" in status.expected_error.cause.cure


@pytest.mark.parametrize("error", [ValueError, ZeroDivisionError, TypeError])
def test_a_mistake_in_the_code_shows_as_what_it_is(monkeypatch, error):
    def broken(*_):
        raise error("a mistake")

    monkeypatch.setattr(Legs, "observe", broken)
    with pytest.raises(error, match="a mistake"):
        run(walk_stream()[:600])


def test_divergence_restarts_the_filter_at_its_last_pose():
    odometry = odometry_for()
    before = feed(odometry, walk_stream()[:600])[-1]
    odometry._tracking._estimator._legs.velocity[:] = np.nan
    after = feed(odometry, walk_stream()[600:900])
    assert after[0].position == pytest.approx(before.position)
    assert odometry.status().dropped == {"frames: filter diverged": 1}
