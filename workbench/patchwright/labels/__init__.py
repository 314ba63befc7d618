"""Label polygons: the table, its GeoPackage, import, and masks."""
