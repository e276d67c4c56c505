"""What each part of bayes_mf buys, and whether its intervals keep their promise."""
