# Several polygons, each wound either way.
float64[] points  # x, y, x, y, ... of one after the other
uint32[] counts   # how many vertices each has
