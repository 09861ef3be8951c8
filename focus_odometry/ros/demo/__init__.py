"""Playing recorded samples as a robot would publish them."""
