"""Settings as a user typed them, in files or after --config. YAML alone would change some."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from pecvel.errors import InputError

_NAMES = (("run",), ("cluster", "partition"), ("cluster", "account"))
"""The settings that are text even if they look like a number, a date or a truth value."""
_TAG = "tag:yaml.org,2002:"
_NOT_DECIMAL = re.compile(r"[-+]?0[0-9_]+|.*:.*")
"""YAML takes these numbers to be in base 8 and base 60."""
_LARGEST = 2**20
"""Bytes of a settings file, and values in it once its aliases are expanded."""


def _text_of(path: Path) -> str:
    """The text of a settings file in UTF-8, UTF-16 or Windows-1252."""
    from pecvel.core.tables.text import decode

    with path.open("rb") as file:
        content = file.read(_LARGEST + 1)
    if len(content) > _LARGEST:
        raise InputError("it is over 1 MiB, so it is no settings file")
    return "\n".join(decode(content))


def _entries(node: yaml.Node, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Every value below `node`, with the keys that lead to it. A repeated key is refused."""
    yield keys, node
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _entries(item, keys)
    elif isinstance(node, yaml.MappingNode):
        lines: dict[str, int] = {}
        for key, value in node.value:
            name, line = str(key.value), key.start_mark.line + 1
            if name in lines:
                raise InputError(
                    f"the key '{'.'.join((*keys, name))}' is on both line {lines[name]} and "
                    f"line {line}; give it once, with all that belongs under it"
                )
            lines[name] = line
            yield from _entries(value, (*keys, name))


def _parse(text: str) -> Any:
    # JSON may be indented with tabs, which YAML forbids.
    loader = yaml.SafeLoader(text.expandtabs() if text.startswith("{") else text)
    if (root := loader.get_single_node()) is None:
        return {}
    for count, (keys, node) in enumerate(_entries(root)):
        if count > _LARGEST:
            raise InputError("its aliases expand to over a million values")
        if keys in _NAMES and isinstance(node, yaml.ScalarNode) and node.tag != _TAG + "null":
            node.tag = _TAG + "str"
        elif node.tag in (_TAG + "int", _TAG + "float") and _NOT_DECIMAL.fullmatch(node.value):
            raise InputError(
                f"YAML would not read {'.'.join(keys)}: {node.value} as a decimal number; "
                "write it without a leading zero or a colon, or put text in quotes"
            )
    return loader.construct_document(root) or {}


def read_file(path: Path) -> dict[str, Any]:
    """The contents of a YAML file of settings, not yet validated."""
    try:
        values = _parse(_text_of(path))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(values, dict):
        raise InputError(f"{path} must hold 'key: value' lines")
    return values


def for_snakemake(path: Path, state: Path) -> Path:
    """A checked settings file, or a copy of it in Snakemake's `state` folder if it is not UTF-8."""
    read_file(path)
    if (content := _text_of(path).encode()) == path.read_bytes():
        return path
    from pecvel.core.storage import atomic

    copy = state / "pecvel" / hashlib.sha256(content).hexdigest()[:16] / path.name
    with atomic(copy) as partial:
        partial.write_bytes(content)
    return copy


def as_typed(
    parsed: Mapping[str, Any], files: Iterable[Path], overrides: Iterable[str]
) -> dict[str, Any]:
    """The settings that Snakemake has `parsed` from `files` and then `overrides`, checked.

    Snakemake makes the number 1.1 of `run=1.10`, so such a name gets its own spelling back.
    It leaves as text whatever is nested within an override.
    """
    pairs = (word.partition("=") for word in overrides)
    typed = [*map(read_file, files), *({key: value.strip("'\"")} for key, _, value in pairs)]
    restored = {key: dict(v) if isinstance(v, Mapping) else v for key, v in parsed.items()}
    for *sections, key in _NAMES:
        ours, *theirs = (_section(values, sections) for values in (restored, *typed))
        if not isinstance(ours.get(key), str | None):
            spellings = [values[key] for values in theirs if key in values]
            ours[key] = spellings[-1] if spellings else ours[key]
    return restored


def _section(values: Any, keys: Iterable[str]) -> dict[str, Any]:
    for key in keys:
        values = values.get(key)
    return values if isinstance(values, dict) else {}
