"""The ways of solving that a user may choose from. The first is the default."""

METHODS = ("loops", "border-first", "colour-bins")
