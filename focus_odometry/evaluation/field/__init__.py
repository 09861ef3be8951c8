"""The field test: judging a replay by a tape measure or a closed loop, and the verdict on any replay."""
