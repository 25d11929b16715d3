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
    whole = np.rint(kernel / scale)
    # Transposed, it is packed sooner at each call.
    return {"kernel": whole.T.astype(np.int8, "C"), "scale": scale, "sum": whole.sum(0) * scale}


def times(x: Float[Array, "N D"], w: dict[str, Array]) -> Float[Array, "N H"]:
    """x W, for a matrix that `rounded` gave."""
    if "scale" not in w:
        return (x.astype(w["kernel"].dtype) @ w["kernel"]).astype(x.dtype)
    # An encoder's states lean to one side of zero, so half the range would go unused.
    least, most = x.min(1, keepdims=True), x.max(1, keepdims=True)
    middle, scale = (most + least) / 2, (most - least) / (2 * LARGEST) + 1e-12
    whole = jnp.rint((x - middle) * (1 / scale)).astype(jnp.int8)
    across = ((1,), (1,)), ((), ())
    product = lax.dot_general(whole, w["kernel"], across, preferred_element_type=jnp.int32)
    return product.astype(x.dtype) * scale * w["scale"][None] + middle * w["sum"][None]
