"""PDF files, whose structure is found from where their text stands."""
