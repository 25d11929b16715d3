"""Sets JAX up: devices, hosts and the compiler. Nothing here changes the mathematics."""

import os
from contextlib import suppress
from functools import cache

import jax

from dmn_jax.config import DeviceConfig
from dmn_jax.hardware.cores import usable_cores
from dmn_prep.errors import InputError
from dmn_prep.files import cache_dir

# More devices would leave each too few examples to multiply efficiently, and each holds its own
# copy of the parameters. Further cores help within each product.
MAX_CPU_DEVICES = 8

_CPU_OPTIONS: dict[str, str | int] = {
    # XLA stops at 256 bits even where AVX-512 is available.
    "xla_cpu_prefer_vector_width": 512,
    # The default order keeps more arrays alive so that idle cores can help, but none is idle.
    "xla_cpu_scheduler_type": "CPU_SCHEDULER_TYPE_MEMORY_OPTIMIZED",
}

# With a device on every core, or a single example, threads within a product only get in the way.
_ONE_THREAD = {"xla_cpu_multi_thread_eigen": False}
# On one thread YNNPACK holds hundreds of MB more than Eigen, and is faster only in bfloat16.
_EIGEN = {"xla_cpu_experimental_ynn_fusion_type": ""}


def start(config: DeviceConfig) -> None:
    """Sets a command up. Call it before JAX computes anything."""
    cache_compilations()
    if config.cpu_devices:
        jax.config.update("jax_num_cpu_devices", config.cpu_devices)
    use_a_device_per_core()
    if config.coordinator:
        # By default JAX would listen on every interface, and probe for a cloud's cluster.
        jax.distributed.initialize(
            config.coordinator,
            config.processes,
            config.process_id,
            coordinator_bind_address=config.coordinator,
            cluster_detection_method="deactivate",
        )
    elif config.distributed:
        try:
            jax.distributed.initialize()
        except ValueError:
            raise InputError("--distributed found no cluster; give --coordinator") from None


def cache_compilations() -> None:
    if jax.config.values["jax_compilation_cache_dir"]:
        return
    with suppress(ImportError):  # a bare machine has no library to find the user's cache with
        jax.config.update("jax_compilation_cache_dir", str(cache_dir() / "compiled"))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.2)


@cache
def compiler_options(one_example: bool = False, bfloat16: bool = False) -> dict[str, str | int]:
    """For the outermost `jax.jit` of a batch that is split over all devices, or of one example."""
    if jax.default_backend() != "cpu":
        return {}
    options, cores = dict(_CPU_OPTIONS), len(usable_cores())
    if one_example or jax.local_device_count() >= cores:
        options |= _ONE_THREAD if bfloat16 else _ONE_THREAD | _EIGEN
    if cores == 1:  # dividing a program to compile it in parallel would only add work
        options["xla_cpu_parallel_codegen_split_count"] = 1
    chosen = os.environ.get("XLA_FLAGS", "")
    return {k: v for k, v in options.items() if k not in chosen and _is_known(k, v)}


def _is_known(option: str, value: str | int) -> bool:
    """XLA's options come and go between releases."""
    try:
        jax.jit(lambda: 0, compiler_options={option: value}).lower().compile()
    except jax.errors.JaxRuntimeError:
        return False
    return True


def use_a_device_per_core() -> None:
    """A recurrent step is too small to share among threads, so cores share the batch instead."""
    flags = os.environ.get("XLA_FLAGS", "")
    if jax.config.values["jax_num_cpu_devices"] > 0 or "host_platform_device_count" in flags:
        return
    # A power of two divides the usual batch sizes.
    devices = min(2 ** (len(usable_cores()).bit_length() - 1), MAX_CPU_DEVICES)
    # Once the back end has started, its devices are fixed.
    with suppress(RuntimeError):
        jax.config.update("jax_num_cpu_devices", devices)
