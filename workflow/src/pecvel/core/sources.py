"""Our own code as text: the names that a package offers, and fingerprints that notice an edit."""

import ast
import hashlib
import importlib
import importlib.util
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

_ROOT = Path(__file__).parents[2]


@cache
def _file(module: str) -> Path:
    path = _ROOT.joinpath(*module.split("."))
    return path / "__init__.py" if (path / "__init__.py").is_file() else path.with_suffix(".py")


@cache
def exists(module: str) -> bool:
    """Whether `module` is a module or a package of ours."""
    return module.partition(".")[0] == "pecvel" and _file(module).is_file()


def _tree(module: str) -> ast.Module:
    # Not cached: the garbage collector would pass over every kept tree, again and again.
    return ast.parse(_file(module).read_bytes())


def docstring(module: str) -> str:
    """The docstring of `module`, on one line. Nothing is executed."""
    return " ".join((ast.get_docstring(_tree(module)) or "").split())


@cache
def keywords(function: str) -> list[str]:
    """The keyword-only parameters of the `function` of this full name. Nothing is executed."""
    module, _, name = function.rpartition(".")
    defined = {node.name: node for node in _tree(module).body if isinstance(node, ast.FunctionDef)}
    return [parameter.arg for parameter in defined[name].args.kwonlyargs]


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """`node` and the statements within it. Expressions, which hold no imports, are most of it."""
    yield node
    for block in ("body", "orelse", "finalbody", "handlers", "cases"):
        for inner in getattr(node, block, ()):
            yield from _statements(inner)


def _imported(module: str, tree: ast.AST) -> Iterator[tuple[str, str]]:
    """Each import under `tree` as the module that it reads and the name that it takes, or *."""
    package = module if _is_package(module) else module.rpartition(".")[0]
    for node in _statements(tree):
        if isinstance(node, ast.Import):
            yield from ((alias.name, "*") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from ((source, alias.name) for alias in node.names)


def _is_package(module: str) -> bool:
    return _file(module).name == "__init__.py"


def _is_offer(module: str, node: ast.stmt) -> bool:
    return (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING") and _is_package(
        module
    )


@cache
def _offers(package: str) -> dict[str, str]:
    """The names that a package imports under TYPE_CHECKING, each with the module that has it."""
    body = _tree(package).body if _is_package(package) else []
    blocks = [node for node in body if _is_offer(package, node)]
    return {name: source for block in blocks for source, name in _imported(package, block)}


def lazily(package: str) -> Callable[[str], Any]:
    """A package's `__getattr__`, which makes its imports under TYPE_CHECKING on first use.

    So one list of imports serves Python, type checkers, editors and `import_closure`.
    """

    def attribute(name: str) -> Any:
        if not (source := _offers(package).get(name)):
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        if exists(f"{source}.{name}"):
            return importlib.import_module(f"{source}.{name}")
        return getattr(importlib.import_module(source), name)

    return attribute


def _reached(source: str, name: str) -> set[str]:
    """Our modules that `from source import name` runs at once, or that `name` may run later."""
    if not exists(source):
        return set()
    if exists(f"{source}.{name}"):
        return _reached(f"{source}.{name}", "*")
    offered = [(home, key) for key, home in _offers(source).items() if name in (key, "*")]
    return {source}.union(*(_reached(*offer) for offer in offered))


@cache
def _imports(module: str) -> frozenset[str]:
    """The package of `module`, and our modules that it imports at its top or in a function."""
    statements = [node for node in _tree(module).body if not _is_offer(module, node)]
    reached = [_reached(*pair) for node in statements for pair in _imported(module, node)]
    return frozenset(filter(None, {module.rpartition(".")[0]}.union(*reached)))


def import_closure(module: str) -> set[str]:
    """`module` and every module of ours that it reaches by imports. Nothing is executed."""
    found: set[str] = set()
    pending = {module}
    while pending:
        found |= pending
        pending = {name for importer in pending for name in _imports(importer)} - found
    return found


@cache
def _contents(module: str) -> bytes:
    """The source of `module`, and the TOML files beside it that it names."""
    source = _file(module).read_bytes()
    tables = sorted(_file(module).parent.glob("*.toml"))
    return source + b"".join(t.read_bytes() for t in tables if t.name.encode() in source)


@cache
def code_hash(module: str) -> str:
    """A digest that changes exactly when a file in the import closure of `module` does."""
    digest = hashlib.sha256()
    for name in sorted(import_closure(module)):
        digest.update(name.encode() + b"\0" + _contents(name))
    return digest.hexdigest()[:16]
