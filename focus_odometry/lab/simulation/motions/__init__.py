"""What the simulated robots are asked to do."""
