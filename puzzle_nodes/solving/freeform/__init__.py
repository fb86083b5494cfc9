"""The search for pieces of any cut: islands grow by the placements that most walls support."""
