"""Our versions of the methods that the paper compares with. Only the benchmark runs them."""
