"""What runs and sweeps keep on disk."""
