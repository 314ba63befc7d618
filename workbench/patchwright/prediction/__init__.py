"""From a model's probabilities to rasters and polygons. No torch."""
