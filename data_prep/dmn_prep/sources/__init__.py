"""Data sets and users' files of questions, as corpora."""
