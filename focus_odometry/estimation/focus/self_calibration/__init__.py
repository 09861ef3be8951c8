"""Learning the legs' compliance, zeros and lag from the walk itself. docs/calibration.md gives the method."""
