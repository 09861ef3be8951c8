"""Bags, episodes and trajectory files, in and out."""
