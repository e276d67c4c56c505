"""What cleaning, filters and splits cost: notebook 02."""
