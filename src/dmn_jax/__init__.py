"""Dynamic Memory Networks in JAX."""
