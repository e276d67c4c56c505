"""User and item nearest neighbours."""
