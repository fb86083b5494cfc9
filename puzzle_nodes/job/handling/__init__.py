"""Take, put down and find one piece, and keep the map of the table."""
