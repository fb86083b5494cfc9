"""Where the puzzle is built, and in what order."""
