"""From a file as it was saved to named columns of clean cells."""
