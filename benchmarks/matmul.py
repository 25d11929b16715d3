"""Prints how fast XLA multiplies float32 matrices here, and each shape's step at that rate.

python benchmarks/matmul.py

No step can be faster than its matrix products. The backward pass has two for each forward one.
"""

import json
import time

import jax
import jax.numpy as jnp
from shapes import PAPER, PLUS, SHAPES, Shape

SIZE = 2048


def step_gflop(s: Shape) -> float:
    d, h = s.embedding, s.hidden
    gru = 3 * h * (d + h)
    if s.settings is PAPER:
        facts = s.words * gru + 6 * h * h + s.hops * 5 * h * h
    else:
        facts = 2 * gru + 4 * h * h + s.hops * 4 * h * h
    multiplications = s.facts * facts + s.question * gru + 2 * h * s.vocabulary
    return 3 * 2 * s.batch * multiplications / 1e9


def gflop_per_second() -> float:
    multiply, matrix, times = jax.jit(jnp.matmul), jnp.ones((SIZE, SIZE)), []
    for _ in range(15):
        start = time.perf_counter()
        multiply(matrix, matrix).block_until_ready()
        times.append(time.perf_counter() - start)
    return 2 * SIZE**3 / min(times) / 1e9


if __name__ == "__main__":
    rate = gflop_per_second()
    dmns = {name: shape for name, shape in SHAPES.items() if shape.settings in (PAPER, PLUS)}
    floors = {name: round(1e3 * step_gflop(shape) / rate, 1) for name, shape in dmns.items()}
    print(json.dumps({"gflop_per_second": round(rate), "floor_ms": floors}))
