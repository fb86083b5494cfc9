"""The evidence that serves every cut, whichever index proposed the match."""
