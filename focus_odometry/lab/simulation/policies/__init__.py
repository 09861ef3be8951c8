"""The controllers, and their training."""
