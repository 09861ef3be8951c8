"""One setting for each method that runs through the paper's filter, as `focus-odometry tune` prints them."""

from focus_odometry.estimation.baselines import HeightGate, LoadGate
from focus_odometry.estimation.paper_filter import NominalNoise

PAPER_NOISE = NominalNoise(position_drift=1e-4, foot_drift=5e-3, foot_position=3e-3, foot_velocity=0.03)

TORQUE_THRESHOLD_NOISE = NominalNoise(position_drift=1e-4, foot_drift=5e-3, foot_position=3e-3, foot_velocity=0.03)
TORQUE_THRESHOLD_GATE = LoadGate(touchdown_load=0.3, release_ratio=0.8)

LOWEST_FOOT_NOISE = NominalNoise(position_drift=1e-4, foot_drift=5e-3, foot_position=3e-3, foot_velocity=0.03)
LOWEST_FOOT_GATE = HeightGate(height_margin=1e-3)
