"""Where patches go. Nothing here reads a patch."""
