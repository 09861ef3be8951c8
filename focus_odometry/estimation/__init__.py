"""Samples in, estimates out. Imports no ROS, bag, plotting or training code."""
