"""HTML, and the text forms that are read by way of it."""
