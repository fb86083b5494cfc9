"""What is known of a puzzle, from one sighting of a piece to the layout."""
