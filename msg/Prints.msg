# The faces of the pieces in one scan shot, if it is in colour. It is sent before their Sightings.
uint64 scan
uint32 sequence
Print[] prints
