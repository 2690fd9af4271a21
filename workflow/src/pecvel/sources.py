"""Fingerprints of our own code, by which Snakemake and Numba notice an edit."""

import ast
import hashlib
from functools import cache
from pathlib import Path

_ROOT = Path(__file__).parent.parent


def _file(module: str) -> Path:
    return _ROOT.joinpath(*module.split(".")).with_suffix(".py")


@cache
def _tree(module: str) -> ast.Module:
    return ast.parse(_file(module).read_bytes())


def docstring(module: str) -> str:
    """The docstring of `module`, on one line. Nothing is executed."""
    return " ".join((ast.get_docstring(_tree(module)) or "").split())


@cache
def _contents(module: str) -> bytes:
    """The source of `module`, and the TOML files beside it that it names."""
    source = _file(module).read_bytes()
    tables = sorted(_file(module).parent.glob("*.toml"))
    return source + b"".join(t.read_bytes() for t in tables if t.name.encode() in source)


@cache
def _imports(module: str) -> frozenset[str]:
    """Our modules that `module` imports, at its top or inside a function."""
    names: set[str] = set()
    for node in ast.walk(_tree(module)):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            names.add(node.module)
            names.update(f"{node.module}.{alias.name}" for alias in node.names)
    return frozenset(n for n in names if n.startswith("pecvel.") and _file(n).is_file())


def import_closure(module: str) -> set[str]:
    """`module` and every module of ours that it reaches by imports. Nothing is executed."""
    found: set[str] = set()
    pending = {module}
    while pending:
        found |= pending
        pending = {name for importer in pending for name in _imports(importer)} - found
    return found


@cache
def code_hash(module: str) -> str:
    """A digest that changes exactly when a file in the import closure of `module` does."""
    digest = hashlib.sha256()
    for name in sorted(import_closure(module)):
        digest.update(name.encode() + b"\0" + _contents(name))
    return digest.hexdigest()[:16]
