"""The proposers that join pieces along whole sides, from corner to corner."""
