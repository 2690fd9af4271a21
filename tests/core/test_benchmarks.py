"""The benchmarks are run by hand, so nothing else notices when a name that they use is moved."""

import ast
import pkgutil

import pytest

from support import ROOT


def names_taken(source):
    """The dotted names under pecvel that `source` imports, or reads off what it has imported."""
    nodes, imported = list(ast.walk(ast.parse(source))), {"pecvel": "pecvel"}
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "pecvel":
            imported |= {one.asname or one.name: f"{node.module}.{one.name}" for one in node.names}
    read = {
        f"{imported[node.value.id]}.{node.attr}"
        for node in nodes
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in imported
    }
    return {*imported.values(), *read}


def test_names_are_found_in_imports_and_in_their_attributes():
    source = "def f():\n    from pecvel.core import storage as s\n    s.read(np.pi, pecvel.plot)"
    expected = {"pecvel", "pecvel.plot", "pecvel.core.storage", "pecvel.core.storage.read"}
    assert names_taken(source) == expected


@pytest.mark.parametrize("path", sorted(ROOT.glob("tests/benchmarks/*.py")), ids=lambda p: p.stem)
def test_every_name_that_a_benchmark_takes_from_pecvel_exists(path):
    for name in names_taken(path.read_text(encoding="utf-8")):
        pkgutil.resolve_name(name)
