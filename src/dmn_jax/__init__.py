"""Dynamic Memory Networks in JAX."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dmn_jax.answering.reader import Answer, Collection, Page, Reader
    from dmn_prep.errors import InputError

__all__ = ["Answer", "Collection", "InputError", "Page", "Reader"]


def __getattr__(name: str) -> Any:
    # JAX loads only when it is needed, so that --help and refusals are immediate.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from dmn_jax.answering import reader

    return getattr(reader, name)
