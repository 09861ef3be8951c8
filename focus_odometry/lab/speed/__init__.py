"""Benchmarks of speed and endurance. Each target is a ratio of two things measured in one run."""
