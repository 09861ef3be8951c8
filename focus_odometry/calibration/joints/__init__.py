"""Fitting the joints' compliance and zeros to a walk. docs/calibration.md gives the method."""
