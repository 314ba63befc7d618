"""Training several recipes alike, and judging them on the same held-out ground."""
