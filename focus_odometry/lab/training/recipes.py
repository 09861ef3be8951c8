"""On how much, and for how long, each shipped network is trained."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int
    """Chunks of frames in each step."""
    learning_rate: float
    seed: int = 0


# Of the suite `mixed`, less what falls cut off. The networks that read joints see only the A3 Ultra's share.
TRAINING_HOURS, VALIDATION_HOURS = 12.0, 0.5
EPISODE_SECONDS = 30
# `contact` is the paper's network trained on contact alone, for the benchmark's ablation.
SCHEDULES = {
    "focus": Schedule(steps=32_000, batch=12, learning_rate=3e-3),
    "paper": Schedule(steps=9_000, batch=64, learning_rate=1.5e-3),
    "contact": Schedule(steps=9_000, batch=64, learning_rate=1.5e-3),
    "legolas": Schedule(steps=12_000, batch=32, learning_rate=2.5e-3),
    "coco": Schedule(steps=12_000, batch=48, learning_rate=2.5e-3),
}
FINE_TUNING = Schedule(steps=300, batch=16, learning_rate=2e-4)
