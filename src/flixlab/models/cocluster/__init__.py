"""Bregman co-clustering, and local SVD in its blocks."""
