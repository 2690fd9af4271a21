"""The front page of `snakemake --report`: figures and captions, tables, and provenance."""

import base64
import json
import re
from collections.abc import Iterable, Mapping
from html import escape
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt
from PIL import Image

from pecvel.core import storage

# The first three lines widen Snakemake's column of text, keep its top within reach, and let the
# rule graph move below it.
_STYLE = """<style>
.prose:has(.pecvel) {max-width: none}
.flex:has(.pecvel) {align-items: flex-start}
.flex:has(> div > .prose .pecvel) {flex-wrap: wrap}
.pecvel {width: clamp(20rem, 100vw - 24rem, 56rem); line-height: 1.45}
.pecvel h1, .pecvel h2, .pecvel h3 {font-weight: 600; margin: 1.2em 0 0.4em}
.pecvel h1 {font-size: 1.5em} .pecvel h2 {font-size: 1.25em} .pecvel h3 {font-size: 1.1em}
.pecvel p, .pecvel figure {margin: 0.6em 0 1.2em}
.pecvel img {max-width: 100%; zoom: 0.6; margin: 0}
.pecvel table {display: block; overflow-x: auto; font-size: 0.85em; margin-bottom: 1em}
.pecvel th, .pecvel td {border-bottom: 1px solid #ccc; padding: 0.2em 0.6em; text-align: left}
</style>"""


def html(paths: Iterable[Path], root: Path) -> str:
    """One HTML fragment of the PNG figures and Markdown pages at `paths`, named from `root`."""
    # The paper's own figures come first.
    ordered = sorted(paths, key=lambda path: (not re.fullmatch(r"fig\d", path.stem), path))
    names = {path: str(path.relative_to(root).with_suffix("")) for path in ordered}
    figures = [_figure(path, names[path]) for path in ordered if path.suffix == ".png"]
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
    pages = [markdown.render(p.read_text(encoding="utf-8")) for p in ordered if p.suffix == ".md"]
    parts = [
        _STYLE,
        "<h1>Figures</h1>",
        *figures,
        *pages,
        "<h1>Provenance</h1>",
        _provenance(names),
    ]
    return '<div class="pecvel">' + "\n".join(parts) + "</div>"


def notes(path: Path) -> dict[Any, Any]:
    """What a PNG says of itself, or the attributes of the result behind a page."""
    if path.suffix == ".png":
        with Image.open(path) as image:
            return image.info
    with storage.read(path.with_suffix(".nc")) as data:
        return data.attrs


def _figure(path: Path, name: str) -> str:
    # In short lines, as Docutils refuses long ones.
    source = "data:image/png;base64," + base64.encodebytes(path.read_bytes()).decode()
    caption, name = escape(notes(path).get("Description", "")), escape(name)
    return (
        f'<figure><img alt="{name}" src="{source}">'
        f"<figcaption>{caption} ({name})</figcaption></figure>"
    )


def _provenance(names: Mapping[Path, str]) -> str:
    """The code behind each result, and the settings of each stage, as the files record them."""
    code, settings = [], []
    for path, name in names.items():
        version, digest, text = map(notes(path).get, storage.PROVENANCE)
        stages = json.loads(text or "{}")
        code.append([name, version or "", digest or "", ", ".join(stages)])
        settings += [(key, json.dumps(value, ensure_ascii=False)) for key, value in stages.items()]
    results = _table(["result", "pecvel", "code hash", "stages"], code)
    return results + _table(["stage", "settings"], dict.fromkeys(settings))


def _table(header: list[str], rows: Iterable[Iterable[str]]) -> str:
    def line(tag: str, cells: Iterable[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>\n"

    return "<table>" + line("th", header) + "".join(line("td", row) for row in rows) + "</table>"
