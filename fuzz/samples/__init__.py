"""The seeds of the fuzz targets, a module for each family of them."""
