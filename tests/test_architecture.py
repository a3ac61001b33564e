"""Imports point down the layers, and heavy libraries load only when they are needed."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import minrisk

PACKAGE = Path(minrisk.__file__).parent

# From the top down. Parts on one line do not import one another.
LAYERS = [
    {"__main__"},
    {"_cli"},
    {"_explore", "sklearn"},
    {"__init__"},
    {"plot"},
    {"_explain", "_evaluate", "_storage"},
    {"_models"},
    {"_solvers"},
    {"losses", "_data"},
    {"_instructions"},
    {"_compile", "_display", "_threads"},
    {"_errors", "_numba", "_types"},
]
DEPTH = {part: depth for depth, layer in enumerate(LAYERS) for part in layer}
HEAVY = {"numba", "scipy", "pandas", "polars", "pyarrow", "duckdb", "matplotlib", "sympy", "sklearn", "dask"}


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                package, part, *_ = f"{prefix}{alias.name}.".split(".")
                if package == "minrisk":
                    yield part if part in DEPTH else "__init__"


def test_imports_point_down():
    upward = [
        f"{path.relative_to(PACKAGE)} imports {part}"
        for path in PACKAGE.rglob("*.py")
        for own in [path.relative_to(PACKAGE).parts[0].removesuffix(".py")]
        for part in imported_parts(path)
        if part != own and DEPTH[part] <= DEPTH[own]
    ]
    assert upward == []


@pytest.mark.parametrize(
    "script",
    [
        "import minrisk",
        "import minrisk; minrisk.fit_constant(range(1, 300), ['absolute', 'huber:1', 'percentage'])",
        "import minrisk; minrisk.fit_groups(range(300), [0, 1, 2] * 100, 'absolute')",
        "from minrisk._cli import main; main(['fit', '72', '90', '61'])",
    ],
)
def test_small_jobs_load_nothing_heavier_than_numpy(script):
    script += "; import sys; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert HEAVY & set(loaded.split()) == set()
