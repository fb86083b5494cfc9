# What the job believes of its table, and which pieces the operator has skipped.
bool mapped        # false while the pieces lie where the catalogue has them
uint32[] pieces    # the ids of those that are on the table
float64[] poses    # x, y, angle of each
uint32[] section   # the ids of the section that is being built
float64[] places   # x, y, angle at which each belongs
uint32[] laid
uint32[] queue     # those that are being laid, and then those that are planned to follow
uint32[] troubled  # those that were tried and are not laid
string[] troubles  # why: LOST, JAMMED, UNMOVED, SKIPPED, JOINED, FAR, NARROW or UNSEEN
uint32[] skipped
