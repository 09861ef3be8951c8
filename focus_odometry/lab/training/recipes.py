"""On how much, and for how long, each shipped network is trained."""

from dataclasses import dataclass

from focus_odometry.lab.simulation.suites import MIXED, MIXED_A3, MIXED_PUBLISHED


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int
    """Chunks of frames in each step."""
    learning_rate: float
    seed: int = 0


EPISODE_SECONDS = 30
# `contact` is the paper's network trained on contact alone, for the benchmark's ablation.
SCHEDULES = {
    "focus": Schedule(steps=67_300, batch=96, learning_rate=3e-3),
    "paper": Schedule(steps=9_000, batch=64, learning_rate=1.5e-3),
    "contact": Schedule(steps=9_000, batch=64, learning_rate=1.5e-3),
    "legolas": Schedule(steps=12_000, batch=32, learning_rate=2.5e-3),
    "coco": Schedule(steps=12_000, batch=48, learning_rate=2.5e-3),
}
# The first so many episodes of each suite. Falls cut about a tenth off their time.
EPISODES = {
    "focus": {MIXED: 9_490, MIXED_PUBLISHED: 2_570},
    "paper": {MIXED_A3: 2_760},
    "contact": {MIXED_A3: 2_760},
    "legolas": {MIXED: 1_440},
    "coco": {MIXED: 1_440},
}
VALIDATION_EPISODES = 60
FINE_TUNING = Schedule(steps=300, batch=16, learning_rate=2e-4)
