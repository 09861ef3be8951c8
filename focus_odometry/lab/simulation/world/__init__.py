"""Bodies, the ground and disturbances, in MuJoCo."""
