"""The playground: a page for browsers, and the JSON API behind it."""
