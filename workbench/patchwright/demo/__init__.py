"""A generated sample project."""
