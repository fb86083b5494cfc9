"""The quick segmenter, which thresholds clean pictures."""
