"""Surprise's factor models: cross-validation, a grid search and top-N lists."""
