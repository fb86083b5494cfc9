# A piece on the table. Its points are x, y, x, y, ... from its centroid, along the table's axes.
geometry_msgs/Point position  # the centroid
float32[] outline             # counter-clockwise
float32[] sides               # 4 sides of 64 points, or empty if no four corners were found
string image                  # the shot that it was measured in
float32[2] centre_px          # the centroid in that shot
bool in_pixels                # its shot had no pose: it has no position, and a pixel counts as 1 mm
float32 pitch                 # if it is a joined group, the size of one of its pieces; else 0
float32[] holes               # the outlines of a group's holes, one after another
uint32[] hole_counts          # how many points each of them has
