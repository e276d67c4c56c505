"""Co-clustering and local SVD: notebook 07."""
