"""The Dynamic Memory Network with its four modules, and the models that it is compared with."""

from dmn_jax.model.built_in import BuiltIn

__all__ = ["BuiltIn"]
