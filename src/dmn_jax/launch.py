"""What a command sets up before JAX computes anything: devices, hosts and the compilation cache."""

import jax

from dmn_jax import runtime
from dmn_jax.config import DeviceConfig
from dmn_prep.files import cache_dir


def start(config: DeviceConfig) -> None:
    cache_compilations()
    if config.cpu_devices:
        jax.config.update("jax_num_cpu_devices", config.cpu_devices)
    runtime.configure()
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
        jax.distributed.initialize()


def cache_compilations() -> None:
    if not jax.config.values["jax_compilation_cache_dir"]:
        jax.config.update("jax_compilation_cache_dir", str(cache_dir() / "compiled"))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.2)
