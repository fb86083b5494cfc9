"""The assembly guide. One script shows it, in a single file and in `puzzle serve`."""
