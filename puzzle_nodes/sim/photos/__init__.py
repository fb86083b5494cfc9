"""Render photos of loose pieces as people take them, with the true outlines."""
