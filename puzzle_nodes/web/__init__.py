"""The pages for a phone: one for a puzzler, and one for a robot's operator."""

LOCALHOST = "127.0.0.1"
MOST_UPLOAD_BYTES = 100_000_000
"""A phone's JPEG of 200 megapixels has less."""
