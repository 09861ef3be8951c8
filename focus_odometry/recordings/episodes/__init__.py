"""Recordings with ground truth, held in memory."""
