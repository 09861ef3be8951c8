"""What corrects the filter, with one class for each measurement."""
