"""From a model and a page to an answer."""
