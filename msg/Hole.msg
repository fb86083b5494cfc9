# An empty cell of a layout, or a gap that its pieces enclose.
int32[3] cell        # island, row, column; row and column are -1 if the island is no grid
float64[2] centre    # x, y in the layout's frame
float64[] outline    # x, y, x, y, ... of the missing piece; straight where unknown
int32 piece          # the face-down piece that belongs here, or -1
