"""CP2M and plain augmentation, on NumPy arrays."""
