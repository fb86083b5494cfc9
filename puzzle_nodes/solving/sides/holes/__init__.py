"""Fill the empty cells that loops and seams have left."""
