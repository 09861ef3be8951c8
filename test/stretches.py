"""The input of the slow filters, for tests that make it up."""

import numpy as np

from focus_odometry.estimation.focus.stretches import Stretch

STILL = Stretch(
    imu=np.eye(5),
    velocity_variance=1e-6,
    angle_variance=3e-8,
    step=np.zeros(3),
    turn=0.0,
    forward=1 + 0j,
    stepping=0.0,
    carried=0.0,
    drift=0.002,
    gyro_bias=0.0,
    planted=0.0,
    sole_turn_rate=0.0,
    rotation=np.eye(3),
    uprightness=1.0,
    turn_rate=0.0,
    rests=False,
    reported_yaw=None,
    stance=0.2j,
    leg_motion=0.0,
)
