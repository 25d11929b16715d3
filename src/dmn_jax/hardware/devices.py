"""Where arrays live: batches are divided among the devices, and everything else is copied."""

import functools
import json
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from numpy._core._multiarray_umath import __cpu_features__  # what `numpy.show_runtime` prints

from dmn_prep.arrays import ABSENT

AXIS = "batch"
WHOLE = PartitionSpec()


def batch_mesh(devices: Sequence[Any]) -> Mesh:
    return Mesh(np.array(devices), (AXIS,))


def own_rows(rows: np.ndarray, mesh: Mesh) -> np.ndarray:
    """This process's share of the last axis, which is first filled up to divide evenly."""
    filler = np.full((*rows.shape[:-1], -rows.shape[-1] % mesh.size), ABSENT)
    shares = np.split(np.concatenate([rows, filler], -1), mesh.size, -1)
    here = [device.process_index == jax.process_index() for device in mesh.devices]
    return np.concatenate([share for share, own in zip(shares, here, strict=True) if own], -1)


def place(tree: Any, mesh: Mesh, spec: PartitionSpec = WHOLE) -> Any:
    """Moves this process's part of each array to its devices."""
    sharding = NamedSharding(mesh, spec)
    if not mesh.is_multi_process:
        return jax.device_put(tree, sharding)
    return jax.make_array_from_process_local_data(sharding, jax.tree.map(np.asarray, tree))


def to_host(tree: Any) -> Any:
    """Copies replicated arrays, so that a later step may overwrite the originals."""
    return jax.tree.map(lambda array: np.array(array.addressable_data(0)), tree)


def gather_from_processes(value: Any) -> list[Any]:
    """Each process's value, which JSON must be able to hold. It waits for them all."""
    if jax.process_count() == 1:
        return [value]
    encoded = json.dumps(value).encode()
    longest = int(multihost_utils.process_allgather(np.int32(len(encoded))).max())
    # Each length is compiled, so lengths are rounded up; JSON ignores the spaces.
    padded = np.frombuffer(encoded.ljust(2 ** longest.bit_length()), np.uint8)
    return [json.loads(row.tobytes()) for row in multihost_utils.process_allgather(padded)]


@functools.cache
def quickest_precision() -> Any:
    """For products, on the hardware where it has been measured."""
    if jax.default_backend() != "cpu":
        return jnp.bfloat16
    return jnp.int8 if __cpu_features__.get("AVX2") else jnp.float32
