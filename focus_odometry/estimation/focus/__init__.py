"""The default method: features, network and filter."""
