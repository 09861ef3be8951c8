"""What is tuned, and within which ranges."""

from dataclasses import dataclass, fields

from focus_odometry.estimation.paper.baselines import HeightGate, LoadGate, SetDownGate
from focus_odometry.estimation.paper.filter import NominalNoise
from focus_odometry.lab.baselines.coco import CocoNoise
from focus_odometry.lab.baselines.pronto import ProntoNoise
from focus_odometry.lab.benchmark.settings import ErrorGate, GtsamNoise

RANGES = {
    "position_drift": (1e-5, 3e-3),
    "foot_drift": (1e-4, 0.3),
    "foot_position": (1e-4, 0.1),
    "foot_velocity": (3e-3, 10.0),
    "gyro": (1e-5, 1e-2),
    "accelerometer": (3e-3, 1.0),
    "imu_gain": (0.3, 100.0),
    "contact_gain": (0.1, 30.0),
    "point_position": (1e-5, 1e-2),
    "leg_velocity": (3e-3, 1.0),
    "break_gain": (1.0, 30.0),
    "break_time": (0.02, 0.8),
    "strike_time": (0.01, 0.2),
    "touchdown_load": (0.15, 1.2),
    "release_ratio": (0.1, 1.0),
    "height_margin": (1e-4, 0.03),
    "error_scale": (0.01, 0.5),
}


@dataclass(frozen=True)
class Candidate:
    noise: type[NominalNoise | GtsamNoise | ProntoNoise | CocoNoise]
    gate: type[LoadGate] | type[HeightGate] | type[ErrorGate] | None
    """None where a network gives the weights."""

    @property
    def value_names(self) -> list[str]:
        """The noise's, then the gate's."""
        return [field.name for kind in (self.noise, self.gate) if kind is not None for field in fields(kind)]


CANDIDATES = {
    "gtsam_load": Candidate(GtsamNoise, LoadGate),
    "gtsam_height": Candidate(GtsamNoise, HeightGate),
    "coco": Candidate(CocoNoise, None),
    "pronto": Candidate(ProntoNoise, LoadGate),
    "paper": Candidate(NominalNoise, None),
    "binary_contact": Candidate(NominalNoise, None),
    "cut_weights": Candidate(NominalNoise, None),
    "covariance_only": Candidate(NominalNoise, None),
    "torque_threshold": Candidate(NominalNoise, SetDownGate),
    "lowest_foot": Candidate(NominalNoise, HeightGate),
    "true_weights": Candidate(NominalNoise, ErrorGate),
}
