"""One setting for each method that runs through the paper's filter, as `focus-odometry tune` prints them."""

from focus_odometry.estimation.paper.baselines import HeightGate, SetDownGate
from focus_odometry.estimation.paper.filter import NominalNoise

PAPER_NOISE = NominalNoise(position_drift=7.29e-05, foot_drift=0.038, foot_position=0.0001, foot_velocity=0.0082)

TORQUE_THRESHOLD_NOISE = NominalNoise(
    position_drift=1.98e-05, foot_drift=0.135, foot_position=0.000956, foot_velocity=0.17
)
TORQUE_THRESHOLD_GATE = SetDownGate(touchdown_load=0.885, release_ratio=0.259)

LOWEST_FOOT_NOISE = NominalNoise(
    position_drift=0.000326, foot_drift=0.0731, foot_position=0.000408, foot_velocity=0.0517
)
LOWEST_FOOT_GATE = HeightGate(height_margin=0.000409)
