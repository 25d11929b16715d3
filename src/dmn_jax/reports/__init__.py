"""Plots and a self-contained HTML page, from a run or a sweep. Nothing here loads JAX."""
