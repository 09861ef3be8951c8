from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from focus_odometry.estimation.focus.floor import FloorAnchor


def height_after(rises, slope=0.0, weight=1.0, offset=0.0):
    """Walk with 0.4 m steps, each of which the filter takes to rise by the next of `rises`."""
    anchor, height = FloorAnchor(), 0.0
    for step, rise in enumerate([0.0, 0.0, *rises]):
        height += rise
        offsets = np.array([(0, 0.1, -0.8), (0, -0.1, -0.8)])
        offsets[1 - step % 2, 2] += 0.05
        soles = np.tile(Rotation.from_rotvec((0, offset - slope * (step > 1), 0)).as_matrix(), (2, 1, 1))
        motion = SimpleNamespace(foot_offsets=offsets, foot_rotations=soles)
        for _ in range(25):
            anchor.step([0.4 * step, 0.0, height], motion, [weight * (step % 2 == foot) for foot in (0, 1)])
    return height + anchor.height_correction


@pytest.mark.parametrize("offset_degrees", [0.0, 2.0])
def test_creep_on_a_flat_floor_is_taken_out(offset_degrees):
    assert height_after([0.004] * 100, offset=np.radians(offset_degrees)) == pytest.approx(0.0, abs=0.002)


@pytest.mark.parametrize("rise", [0.05, 0.17, -0.17])
def test_stairs_are_followed(rise):
    assert height_after([rise] * 10 + [0.0] * 10) == pytest.approx(10 * rise, rel=0.01)


def test_a_gentle_ramp_is_followed():
    slope = np.radians(2.0)
    assert height_after([0.4 * slope] * 20, slope) == pytest.approx(8 * slope)


def test_a_foot_that_is_not_trusted_anchors_nothing():
    assert height_after([0.004] * 10, weight=0.3) == pytest.approx(0.04)


def test_a_sole_that_pauses_in_the_air_is_no_floor():
    anchor = FloorAnchor()
    for lift in np.tile([0.0, 0.04, 0.04, 0.02, 0.02, 0.0], 30):
        offsets = np.array([(0, 0.1, -0.8), (0, -0.1, lift - 0.8)])
        anchor.step(
            [0, 0, 0.8], SimpleNamespace(foot_offsets=offsets, foot_rotations=np.array([np.eye(3)] * 2)), [1, 1]
        )
    assert anchor.height_correction == 0.0
