"""Every model side by side: notebook 10."""
