"""Matrix factorization from scratch, after Natashia (2023), and what it learns."""
