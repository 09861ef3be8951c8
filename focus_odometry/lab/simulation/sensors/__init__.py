"""From exact values to a real robot's readings."""
