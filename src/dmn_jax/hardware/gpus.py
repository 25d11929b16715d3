"""NVIDIA's GPUs, as far as they can be known without JAX, which would claim their memory."""

import os
import shutil
import subprocess

VISIBLE = "CUDA_VISIBLE_DEVICES"


def usable_gpus() -> list[str]:
    if VISIBLE in os.environ:
        return [name.strip() for name in os.environ[VISIBLE].split(",") if name.strip()]
    if not shutil.which("nvidia-smi"):
        return []
    line = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    listed = subprocess.run(line, capture_output=True, text=True).stdout.split()
    return [name for name in listed if name.startswith("GPU-")]


def take_memory_as_needed() -> None:
    """JAX would take three quarters of it at once. Call it before JAX computes anything."""
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
