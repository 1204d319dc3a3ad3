"""Ready-made penalties, sets and dispersions, each with its closed forms."""
