"""Work on catalogues: soft sets, TF-IDF neighbours, audience tiers and rating points."""
