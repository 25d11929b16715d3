"""The shape of the code: which way its imports run."""

import ast
import graphlib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MODULES = {
    ".".join(path.relative_to(top).with_suffix("").parts).removesuffix(".__init__"): path
    for top in (ROOT / "src", ROOT / "data_prep")
    for path in top.rglob("*.py")
    if "experiments" not in path.relative_to(top).parts
}


def imports_of(path):
    """Those inside functions, or only for type checkers, count too."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else node.module for name in names)


@pytest.mark.parametrize("depth", [1, 2, None], ids=["packages", "rooms", "files"])
def test_imports_run_one_way(depth):
    def place(module):
        return ".".join(module.split(".")[:depth])

    graph = {place(module): set() for module in MODULES}
    for module, path in MODULES.items():
        graph[place(module)] |= {place(name) for name in imports_of(path) if name in MODULES}
    others = {node: needed - {node} for node, needed in graph.items()}
    order = list(graphlib.TopologicalSorter(others).static_order())  # a cycle raises, and is named
    assert order.index(place("dmn_prep.errors")) < order.index(place("dmn_jax.train"))


def test_every_room_is_packaged():
    listed = (ROOT / "setup.cfg").read_text().split()
    assert all(name in listed for name, path in MODULES.items() if path.stem == "__init__")
