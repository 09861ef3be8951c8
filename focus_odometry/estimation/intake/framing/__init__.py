"""From two streams of samples to frames of 20 ms."""
