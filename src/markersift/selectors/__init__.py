"""Ways to rank features, one file a method."""
