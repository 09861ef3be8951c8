"""The option --distance, which means the same to `replay` and to `calibrate`."""

# In metres.
LONGEST_DISTANCE = 10_000.0
DISTANCE_HELP = "The straight line from where the robot began to where it ended, by tape."


def checked_distance(text: str) -> float:
    from focus_odometry.parameters import checked_number

    return checked_number("--distance", text, 0.0, LONGEST_DISTANCE)
