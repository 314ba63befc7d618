"""Models and training. Importing this package, `spec` or `runs` does not load torch."""
