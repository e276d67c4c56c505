"""Rating and ranking models, one file for each family."""
