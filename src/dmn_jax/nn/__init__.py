"""Building blocks that know no particular model: the recurrence, layers, gates and scores."""
