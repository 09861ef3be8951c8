"""Reading trajectories from text files and bags."""
