"""Write reference.md from the docstrings of the public names: `make reference`.

The public names are those in `pecvel.__all__`, and in the `__all__` of each module among them.
"""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import pecvel

PAGE = Path(__file__).with_name("reference.md")
_OPENING = """\
<!-- Written by `make reference`. To change it, edit the docstrings. -->

# Python reference

These calls are available after `import pecvel`, and `help` shows the same text for each. Their
options are keywords. [The library in a notebook](python.md) has an example, and the
[glossary](glossary.md) explains the terms. The lower layers have pages of their own:
[the filter](filter.md) and [the paper's equations](equations.md).
"""
_HEADING = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)
_ENTRY = re.compile(r"^(\S.*?)(?: : (.*))?\n((?: +.*\n?)+)", re.MULTILINE)


def public_names(module: ModuleType) -> Iterator[tuple[str, Any]]:
    """Each public call under `module`, with its full name. Those of its modules come last."""
    members = {name: getattr(module, name) for name in module.__all__}
    for name, member in members.items():
        if not inspect.ismodule(member):
            yield f"{module.__name__}.{name}", member
    for member in filter(inspect.ismodule, members.values()):
        yield from public_names(member)


def _linked(text: str) -> str:
    return re.sub(r"docs/([\w-]+\.md)", r"[\1](\1)", text)


def _table(rows: list[list[str]]) -> str:
    """A Markdown table whose first row is its header, without its empty columns."""
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    cells = [[" ".join(cell.split()).replace("|", r"\|") for cell in c] for c in columns]
    header, *body = (f"| {' | '.join(row)} |" for row in zip(*cells, strict=True))
    return "\n".join([header, "|---" * len(columns) + "|", *body])


def _section(title: str, text: str) -> str:
    """A section of a docstring in NumPy's style: a table if it lists names, or else its text."""
    if _ENTRY.sub("", text).strip():
        return f"**{title}.** {text.strip()}"
    rows = [[title.lower(), "type", "default", "meaning"]]
    for names, kind, meaning in _ENTRY.findall(text):
        kind, _, default = kind.partition(", default ")
        rows.append([re.sub(r"\w+", r"`\g<0>`", names), kind, default and f"`{default}`", meaning])
    return _table(rows)


def _signature(call: Any) -> inspect.Signature:
    """Without its types, and with `**options` for those that the table of options lists."""
    own = inspect.signature(inspect.unwrap(call))
    return inspect.Signature([p.replace(annotation=own.empty) for p in own.parameters.values()])


def described(name: str, call: Any) -> str:
    """The part of the page about one `call`."""
    opening, *rest = _HEADING.split(inspect.getdoc(call) + "\n")
    sections = map(_section, rest[::2], rest[1::2])
    parts = [f"## {name}", f"```text\n{name}{_signature(call)}\n```", opening.strip(), *sections]
    return _linked("\n\n".join(parts))


def page() -> str:
    """The whole reference. A call with several names is described under the first."""
    first: dict[Any, str] = {}
    index, parts = [["call", "what it does"]], []
    for name, call in public_names(pecvel):
        if first.setdefault(call, name) != name:
            index.append([f"`{name}`", f"Another name for `{first[call]}`."])
            continue
        summary = inspect.getdoc(call).partition("\n")[0]
        index.append([f"[`{name}`](#{name.replace('.', '').lower()})", _linked(summary)])
        parts.append(described(name, call))
    return "\n\n".join([_OPENING.rstrip(), _table(index), *parts]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
