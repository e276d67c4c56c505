"""Notebook 04: audience tiers by KNN, and a rating point by SVD."""
