"""Sentences, words, vocabularies and pretrained parts."""
