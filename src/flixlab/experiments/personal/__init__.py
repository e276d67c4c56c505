"""Recommendations for someone who is not in the training data."""
