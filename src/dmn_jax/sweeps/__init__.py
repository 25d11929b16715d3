"""Many runs as one: a grid of settings, several seeds of each, and their table."""
