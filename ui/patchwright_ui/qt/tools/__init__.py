"""What a click on the map does, one module per tool."""
