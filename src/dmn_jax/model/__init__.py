"""The Dynamic Memory Network: input, question, episodic memory and answer modules."""

from dmn_jax.model.dmn import DMN

__all__ = ["DMN"]
