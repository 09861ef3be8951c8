"""Simulated robots, their controllers and their sensors."""
