"""The pose in a map, from an external pose that may be slow, late, wrong or absent."""
