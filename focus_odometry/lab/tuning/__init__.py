"""One setting for each method that has any, found by one search on validation episodes."""
