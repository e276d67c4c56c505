"""A stack on top of bayes_mf."""
