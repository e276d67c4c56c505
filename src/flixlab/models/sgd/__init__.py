"""Matrix factorization by stochastic gradient descent."""
