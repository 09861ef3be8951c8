"""From messages to samples, with one file for each family of message."""
