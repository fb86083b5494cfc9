"""The segmenter for any photo, which asks a neural network."""
