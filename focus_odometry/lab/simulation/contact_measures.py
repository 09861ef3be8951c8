"""What an A3 Ultra's feet really did, from the contacts alone: the proof that a motion is what its name says."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from focus_odometry.arrays import Array
from focus_odometry.lab.simulation.motions.leg_kinematics import X, Z
from focus_odometry.lab.simulation.world.body import A3
from focus_odometry.recordings.episodes.episode import Truth

# With its centre of pressure this near an end of the sole, a foot stands on that edge alone.
EDGE_WIDTH = 0.003
# In MuJoCo a dragged toe skips along the ground, in touches shorter and faster than these.
SCRAPE_TIME, SCRAPE_SPEED = 0.05, 0.2
# Slower than this, in m/s, a foot only settles into soft ground.
SLIDING_SPEED = 0.02


@dataclass(frozen=True)
class ContactMeasures:
    speed: float
    """The mean along the level path, in m/s."""
    climb: float
    flight_share: float
    longest_flight: float
    longest_on_one_foot: float
    heel_share: float
    """Of the time that a foot touches the ground."""
    toe_share: float
    slip: float
    """Metres a minute that the feet slide."""
    scrapes: float
    """Times a minute that a foot in motion touches the ground and goes on."""
    peak_load: float
    """The most on one foot, in body weights, leaving out the highest thousandth of the time."""


def measure_contacts(truth: Truth) -> ContactMeasures:
    step = float(truth.stamps_ns[1] - truth.stamps_ns[0]) * 1e-9
    touching = truth.contact_forces > 0
    loads = truth.contact_forces / truth.contact_forces.sum(axis=1).mean()
    feet_down = touching.sum(axis=1)
    along = truth.contact_points[..., X][touching] + A3.sole_frame_x
    sliding = 60 * truth.slip_speeds * (truth.slip_speeds > SLIDING_SPEED)
    return ContactMeasures(
        speed=float(np.linalg.norm(truth.linear_velocities_world[:, :2], axis=1).mean()),
        climb=float(truth.positions[-1, Z] - truth.positions[0, Z]),
        flight_share=float(np.mean(feet_down == 0)),
        longest_flight=step * _longest_run(feet_down == 0),
        longest_on_one_foot=step * _longest_run(feet_down == 1),
        heel_share=float(np.mean(along < EDGE_WIDTH - A3.heel)),
        toe_share=float(np.mean(along > A3.toe - EDGE_WIDTH)),
        slip=float(sliding.sum(axis=1).mean()),
        scrapes=sum(_scrapes(speeds, step) for speeds in truth.slip_speeds.T) * 60 / (step * len(touching)),
        peak_load=float(np.quantile(loads.max(axis=1), 0.999)),
    )


def _longest_run(flags: Array) -> int:
    return int(np.bincount(ndimage.label(flags)[0])[1:].max(initial=0))


def _scrapes(slip_speeds: Array, step: float) -> int:
    touches = (slip_speeds[rows] for rows in ndimage.find_objects(ndimage.label(slip_speeds)[0]))
    return sum(len(touch) * step < SCRAPE_TIME and bool(touch.min() > SCRAPE_SPEED) for touch in touches)
