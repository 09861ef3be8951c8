"""The robot: its URDF and its forward kinematics."""
