"""Models that make lists, and predict no ratings."""
