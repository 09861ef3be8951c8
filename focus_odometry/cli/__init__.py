"""The focus-odometry command, one module a subcommand."""
