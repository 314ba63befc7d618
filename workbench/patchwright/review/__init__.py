"""Where a model disagrees with the labels, and what the user decides about it."""
