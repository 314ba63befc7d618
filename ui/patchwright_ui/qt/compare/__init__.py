"""The window that compares recipes."""
