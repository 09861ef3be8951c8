"""One setting for each method that runs through the paper's filter, as `focus-odometry tune` prints them."""

from focus_odometry.estimation.paper.baselines import HeightGate, SetDownGate
from focus_odometry.estimation.paper.filter import NominalNoise

PAPER_NOISE = NominalNoise(position_drift=7.29e-05, foot_drift=0.038, foot_position=0.0001, foot_velocity=0.0082)

TORQUE_THRESHOLD_NOISE = NominalNoise(
    position_drift=0.000552, foot_drift=0.0954, foot_position=0.000707, foot_velocity=0.158
)
TORQUE_THRESHOLD_GATE = SetDownGate(touchdown_load=0.927, release_ratio=0.212)

LOWEST_FOOT_NOISE = NominalNoise(position_drift=6.73e-05, foot_drift=0.029, foot_position=0.0424, foot_velocity=0.00364)
LOWEST_FOOT_GATE = HeightGate(height_margin=0.00223)
