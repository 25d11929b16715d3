"""The Dynamic Memory Network: its input, question, memory and answer modules."""
