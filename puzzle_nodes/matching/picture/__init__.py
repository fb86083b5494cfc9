"""Find where pieces belong in the picture on the box."""
