"""Indexing a page as facts, and choosing those that a question will read."""
