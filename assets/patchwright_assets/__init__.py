"""The icon and the theme."""
