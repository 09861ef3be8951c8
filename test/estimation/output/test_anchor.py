"""The covariance after `set_pose`."""

import itertools
import math

import numpy as np
import pytest
from odometry_runs import assert_sound, feed, odometry_for, walk_stream

from focus_odometry.errors import FocusError

UPRIGHT = (0.0, 0.0, 0.0, 1.0)


def after_set_pose(covariance, samples, method="lowest_foot"):
    odometry, stream = odometry_for(method=method), walk_stream(curvature=0.0)
    feed(odometry, stream[:300])
    odometry.set_pose((5.0, 5.0, 1.0), UPRIGHT, covariance)
    return feed(odometry, stream[300 : 300 + samples])


@pytest.mark.parametrize("method", ["focus", "lowest_foot"])
def test_an_uncertain_heading_becomes_an_uncertain_position_to_the_side(method):
    estimates = after_set_pose(np.diag((0.0, 0.0, 0.0, 0.0, 0.0, 0.3**2)), 1800, method)
    assert_sound(estimates)
    last = estimates[-1]
    assert last.position[0] == pytest.approx(8.0, abs=0.1)
    assert math.sqrt(last.pose_covariance[1, 1]) == pytest.approx(0.9, abs=0.05)
    assert math.sqrt(last.pose_covariance[0, 0]) < 0.2
    assert last.pose_covariance[1, 5] == pytest.approx(3.0 * 0.3**2, rel=0.05)


@pytest.mark.parametrize(
    ("covariance", "least", "most"),
    [(1e308 * np.eye(6), 1e5, 2e6), (np.full((6, 6), 1e308), 1e5, 2e6), (np.full((6, 6), -1e308), 0.0, 1.0)],
    ids=["unknown", "unknown and correlated", "negative"],
)
def test_no_finite_covariance_spoils_the_output(covariance, least, most):
    estimates = after_set_pose(covariance, 300)
    assert_sound(estimates)
    assert estimates[0].position == pytest.approx((5.0, 5.0, 1.0))
    assert least < estimates[-1].pose_covariance[0, 0] < most


def test_a_position_beyond_any_map_is_refused():
    with pytest.raises(FocusError, match="from the origin"):
        odometry_for(method="lowest_foot").set_pose((1e308, 0.0, 0.0), UPRIGHT)


@pytest.mark.parametrize(("rate", "reads"), [(50.0, False), (50.0, True), (200.0, False)])
def test_the_given_covariance_replaces_that_of_the_unchecked_steps(rate, reads):
    odometry, stream = odometry_for(output_rate=rate), iter(walk_stream())
    while not any(each.is_unchecked and each.pose_covariance[0, 0] > 0.1 for each in odometry.add([next(stream)])):
        if reads:
            odometry.latest()
    odometry.set_pose((5.0, 5.0, 1.0), UPRIGHT)
    assert feed(odometry, itertools.islice(stream, 18))[-1].pose_covariance[0, 0] < 0.01
