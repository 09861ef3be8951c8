"""Leg odometry for humanoids."""
