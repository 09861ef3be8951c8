"""Every method on the same fixed-seed episodes."""
