"""Neighbours and clusters of users: notebook 03."""
