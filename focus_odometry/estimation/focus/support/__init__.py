"""Whether the robot stands on its feet, and whether what they stand on is at rest."""
