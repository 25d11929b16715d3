"""The `dmn` command, which stands for `python -m dmn_jax.COMMAND`."""

import importlib.metadata
import runpy
import sys

COMMANDS = {
    "ask": "Answer questions about files, folders or Wikipedia",
    "serve": "Open the playground and its JSON API",
    "train": "Train or fine-tune a model, or resume",
    "evaluate": "Score a model",
    "sweep": "Train every combination of some flags' values",
    "report": "Make a page of a run's or a sweep's results",
    "export": "Copy a model to a small folder, to share",
    "prepare": "Prepare data for training elsewhere",
    "baseline": "Score the paper's sliding window",
    "cache": "Show what is stored, or clear it",
}


def main() -> None:
    name = sys.argv[1] if sys.argv[1:] else "--help"
    if name in ("--help", "-h"):
        listed = (f"  {command:10}{purpose}" for command, purpose in COMMANDS.items())
        print("usage: dmn COMMAND [--help | FLAGS]", "", *listed, sep="\n")
    elif name == "--version":
        print("dmn-jax", importlib.metadata.version("dmn-jax"))
    elif name in COMMANDS:
        module = "dmn_prep" if name == "prepare" else f"dmn_jax.{name}"
        # As if Python had been started so, since a command may start itself over.
        if sys.orig_argv[-len(sys.argv) :] in (sys.argv, ["dmn_jax", *sys.argv[1:]]):
            sys.orig_argv = [sys.executable, "-m", module, *sys.argv[2:]]
        del sys.argv[1]
        runpy.run_module(module, run_name="__main__", alter_sys=True)
    else:
        print(f"error: {name!r} is not one of {', '.join(COMMANDS)}", file=sys.stderr)
        raise SystemExit(2)


if __name__ == "__main__":
    main()
