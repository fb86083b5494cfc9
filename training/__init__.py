"""Train the network that tells pieces from everything else. It alone needs PyTorch."""
