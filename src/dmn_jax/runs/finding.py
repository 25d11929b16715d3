"""What a name given as --checkpoint stands for."""

from pathlib import Path

from dmn_jax.runs.directory import SWEEP_MANIFEST, RunDirectory
from dmn_jax.runs.hub import SCHEME, from_hub
from dmn_jax.runs.sweep_results import Results
from dmn_prep.errors import InputError

DEFAULT_READER = "accurate"
BUNDLED = Path(__file__).parents[1] / "bundled"


def find_run(checkpoint: str | Path) -> RunDirectory:
    """A run directory, the best of a folder of seeds, a hub's export, or a bundled reader."""
    if str(checkpoint).startswith(SCHEME):
        return RunDirectory(from_hub(str(checkpoint)))
    bundled = {folder.name: folder for folder in BUNDLED.glob("*/")}
    run = RunDirectory(checkpoint)
    if (run.path / SWEEP_MANIFEST).exists():
        return Results.read([run.path]).best_seed(run.path)
    if not run.manifest.exists() and str(checkpoint) in bundled:
        return RunDirectory(bundled[str(checkpoint)])
    if not run.path.exists():
        names = ", ".join(sorted(bundled))
        raise InputError(f"{checkpoint}: no such run directory, nor a bundled reader ({names})")
    return run
