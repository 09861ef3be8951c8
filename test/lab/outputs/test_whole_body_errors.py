"""Links and the centre of mass through the whole odometry, against MuJoCo."""

from dataclasses import replace

import numpy as np

from focus_odometry.lab.outputs.whole_body import A3_LINKS, velocity_errors, whole_body_table
from focus_odometry.lab.simulation.scenarios import record
from focus_odometry.lab.simulation.sensors.profiles import TYPICAL, JointErrors
from focus_odometry.lab.simulation.sensors.sensing import sense


def test_with_joints_as_fresh_as_the_imu_every_velocity_is_as_good_as_the_bases():
    trace = record("walking", "validation", 0, 6.0)
    profile = replace(TYPICAL, joint_timing=TYPICAL.imu_timing, joints=JointErrors(noise=1e-4))
    base, torso, wrist, foot, centre = velocity_errors(trace, sense(trace, profile, np.random.default_rng(0)), A3_LINKS)
    assert base < 0.02 and max(torso, centre) < 1.1 * base and max(wrist, foot) < 2.5 * base


def test_with_typical_joints_the_torso_is_as_good_and_the_centre_of_mass_nearly():
    row = next(line for line in whole_body_table("validation", 1, 6.0, None).splitlines() if "| 500 |" in line)
    base, torso, _, _, centre = map(float, row.split("|")[3:-1])
    assert torso < 1.1 * base and centre < 1.5 * base
