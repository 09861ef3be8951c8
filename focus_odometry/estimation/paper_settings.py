"""One setting for each method that runs through the paper's filter, as `focus-odometry tune` prints them."""

from focus_odometry.estimation.baselines import HeightGate, LoadGate
from focus_odometry.estimation.paper_filter import NominalNoise

PAPER_NOISE = NominalNoise(position_drift=0.000264, foot_drift=0.3, foot_position=0.0167, foot_velocity=0.305)

TORQUE_THRESHOLD_NOISE = NominalNoise(
    position_drift=0.000296, foot_drift=0.289, foot_position=0.00127, foot_velocity=0.00977
)
TORQUE_THRESHOLD_GATE = LoadGate(touchdown_load=0.731, release_ratio=0.177)

LOWEST_FOOT_NOISE = NominalNoise(position_drift=6.73e-05, foot_drift=0.029, foot_position=0.0424, foot_velocity=0.00364)
LOWEST_FOOT_GATE = HeightGate(height_margin=0.00223)
