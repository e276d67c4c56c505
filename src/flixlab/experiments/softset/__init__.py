"""Notebook 08: soft set against KNN."""
