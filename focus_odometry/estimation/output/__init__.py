"""From a filter's state to what users get."""
