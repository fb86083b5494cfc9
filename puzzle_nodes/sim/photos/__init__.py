"""Render photos of pieces as people take them, with the true outlines."""
