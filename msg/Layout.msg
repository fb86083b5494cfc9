# Where each piece belongs. A piece's id is its place in the catalogue's list.
uint64 scan
uint32 revision

uint32[] placed          # ids
float64[] poses          # x, y, angle of each placed piece in the layout's frame
int32[] cells            # island, row, column of each placed piece. Row and column are -1 where
                         # the island is no grid. Empty means one such island
float64[] confidences    # the chance that each placed piece is right; empty if unknown
Joints joints
Joints doubts            # likely joints that were not sure enough to make, best first
Hole[] holes
uint32[] twins           # ids of the pieces that shape cannot tell apart, group by group
uint32[] twin_counts     # how many of them each group has
uint32[] left_out        # ids
string[] reasons         # one for each piece left out
string shortfall         # why this is not one whole puzzle; empty if it is
