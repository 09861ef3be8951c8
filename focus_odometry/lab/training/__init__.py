"""Training and export of the reliability networks."""
