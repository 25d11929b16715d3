"""Products in fewer bits, for answering. In int8 each column of W and row of x has a scale."""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from dmn_prep.shapes import Float

LARGEST = 127


def rounded(kernel: Float[np.ndarray, "D H"], dtype: Any) -> dict[str, np.ndarray]:
    if dtype != jnp.int8:
        return {"kernel": kernel.astype(dtype)}
    scale = np.abs(kernel).max(0) / LARGEST + np.float32(1e-12)
    return {"kernel": np.rint(kernel / scale).astype(np.int8), "scale": scale}


def times(x: Float[Array, "N D"], w: dict[str, Array]) -> Float[Array, "N H"]:
    """x W, for a matrix that `rounded` gave."""
    if "scale" not in w:
        return (x.astype(w["kernel"].dtype) @ w["kernel"]).astype(x.dtype)
    scale = jnp.abs(x).max(1, keepdims=True) / LARGEST + 1e-12
    whole = jnp.rint(x * (1 / scale)).astype(jnp.int8)
    product = lax.dot(whole, w["kernel"], preferred_element_type=jnp.int32)
    return product.astype(x.dtype) * scale * w["scale"][None]
