"""What the ratings look like: notebook 01."""
