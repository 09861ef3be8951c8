"""Checks of the frames against physics and against each other, one sensor a file."""
