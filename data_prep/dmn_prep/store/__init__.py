"""Prepared data on disk, and the batches that are made from it."""
