"""Sets JAX up: devices, hosts and the compiler. Nothing here changes the mathematics."""

import ipaddress
import os
import socket
from contextlib import AbstractContextManager, suppress
from functools import cache

import jax

from dmn_jax.config import DeviceConfig
from dmn_jax.hardware.compile_cache import drop_damaged_entries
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

# With a device on every core, or one small example, threads within a product only get in the way.
_ONE_THREAD = {"xla_cpu_multi_thread_eigen": False}
# On one thread YNNPACK holds hundreds of MB more than Eigen, and is faster only in bfloat16.
_EIGEN = {"xla_cpu_experimental_ynn_fusion_type": ""}
# In JAX 0.10.2 YNNPACK gives wrong values for some products that it fuses with a sum, and in 0.11
# it can crash on them. Products on their own are sound, and keep its speed.
_UNFUSED = {"xla_cpu_experimental_ynn_fusion_type": "LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT"}
_FUSES_SOUNDLY = (0, 12)


def start(config: DeviceConfig) -> None:
    """Sets a command up. Call it before JAX computes anything."""
    cache_compilations()
    if config.cpu_devices:
        jax.config.update("jax_num_cpu_devices", config.cpu_devices)
    use_a_device_per_core()
    if config.coordinator:
        _check_reachable(config.coordinator)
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


def _check_reachable(coordinator: str) -> None:
    """Debian gives a host's own name a loopback address, at which the others would wait in vain."""
    host = coordinator.rpartition(":")[0].strip("[]")
    try:
        addresses = {str(found[4][0]) for found in socket.getaddrinfo(host, None)}
    except (OSError, UnicodeError):
        raise InputError(f"--coordinator={coordinator}: give a known HOST:PORT") from None
    is_local = all(ipaddress.ip_address(address).is_loopback for address in addresses)
    if is_local and host not in {"localhost", *addresses}:
        raise InputError(
            f"--coordinator={coordinator}: here {host} is {min(addresses)}, which no other host "
            "can reach; give its network address, or localhost if all processes are here"
        )


def single_precision() -> AbstractContextManager[object]:
    """The models are float32, whatever JAX_ENABLE_X64 asks for the rest of a program."""
    return jax.enable_x64(False)


def check_not_forked() -> None:
    """A fork copies none of JAX's threads, so the child would wait for them for ever."""
    if _first_process() != os.getpid():
        raise RuntimeError(
            "a model cannot be used in a fork of a process that has loaded one; use threads, or "
            'multiprocessing.get_context("spawn") and load it in each worker'
        )


@cache
def _first_process() -> int:
    return os.getpid()


def keeps_compilations() -> bool:
    return bool(jax.config.values["jax_compilation_cache_dir"])


def cache_compilations() -> None:
    if keeps_compilations():
        return
    with suppress(ImportError):  # a bare machine has no library to find the user's cache with
        jax.config.update("jax_compilation_cache_dir", str(folder := cache_dir() / "compiled"))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.2)
        drop_damaged_entries(folder)


@cache
def compiler_options(
    one_example: bool = False, bfloat16: bool = False, is_wide: bool = False
) -> dict[str, str | int]:
    """For the outermost `jax.jit` of a batch that is split over all devices, or of one example."""
    if jax.default_backend() != "cpu":
        return {}
    options, cores = dict(_CPU_OPTIONS), len(usable_cores())
    if jax.__version_info__ < _FUSES_SOUNDLY:
        options |= _UNFUSED
    if not is_wide if one_example else jax.local_device_count() >= cores:
        options |= _ONE_THREAD if bfloat16 or is_wide else _ONE_THREAD | _EIGEN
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
