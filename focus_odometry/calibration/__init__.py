"""What a recording shows of a robot's settings and hardware."""
