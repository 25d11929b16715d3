"""Tables as facts, in which each value has its label and its row's key."""
