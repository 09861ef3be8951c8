"""The error-state EKF of method `focus`. docs/filter.md derives it."""
