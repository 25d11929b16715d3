"""Word files, by way of HTML."""
