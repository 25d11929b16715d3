"""Text to arrays for dmn-jax. Nothing here imports JAX."""
