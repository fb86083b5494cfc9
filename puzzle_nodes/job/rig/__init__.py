"""Move and look, in the calibrated frame."""
