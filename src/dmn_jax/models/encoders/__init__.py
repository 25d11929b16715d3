"""A pretrained encoder as the input module."""
