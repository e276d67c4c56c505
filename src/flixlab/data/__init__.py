"""Ratings, catalogues, the files they come from, and splits."""
