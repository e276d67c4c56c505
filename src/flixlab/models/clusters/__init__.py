"""Clusters of users: k-means, and agglomerative clusters by genre."""
