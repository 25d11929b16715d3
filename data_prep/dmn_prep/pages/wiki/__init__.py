"""Wikitext, and pages from a MediaWiki site."""
