"""The front page of `snakemake --report`: figures and captions, tables, and provenance."""

import base64
import json
import re
from collections.abc import Iterable
from html import escape
from pathlib import Path

from markdown_it import MarkdownIt

from pecvel import storage
from pecvel.sources import docstring

_STYLE = """<style>
.pecvel {max-width: 72em; line-height: 1.45}
.pecvel h1, .pecvel h2, .pecvel h3 {font-weight: 600; margin: 1.2em 0 0.4em}
.pecvel h1 {font-size: 1.5em} .pecvel h2 {font-size: 1.25em} .pecvel h3 {font-size: 1.1em}
.pecvel p, .pecvel figure {margin: 0.6em 0 1.2em}
.pecvel img {max-width: 100%; zoom: 0.6}
.pecvel table {display: block; overflow-x: auto; font-size: 0.85em; margin-bottom: 1em}
.pecvel th, .pecvel td {border-bottom: 1px solid #ccc; padding: 0.2em 0.6em; text-align: left}
</style>"""


def html(paths: Iterable[Path]) -> str:
    """One HTML fragment of PNG figures and Markdown pages, each made from the `.nc` beside it."""
    # The paper's own figures come first.
    ordered = sorted(paths, key=lambda path: (not re.fullmatch(r"fig\d", path.stem), path))
    figures = [_figure(path) for path in ordered if path.suffix == ".png"]
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
    pages = [markdown.render(p.read_text(encoding="utf-8")) for p in ordered if p.suffix == ".md"]
    provenance = _provenance([path.with_suffix(".nc") for path in ordered])
    parts = [_STYLE, "<h1>Figures</h1>", *figures, *pages, "<h1>Provenance</h1>", provenance]
    return '<div class="pecvel">' + "\n".join(parts) + "</div>"


def _figure(path: Path) -> str:
    source = "data:image/png;base64," + base64.b64encode(path.read_bytes()).decode()
    caption, name = escape(docstring(f"pecvel.figures.{path.stem}")), escape(path.stem)
    return (
        f'<figure><img alt="{name}" src="{source}">'
        f"<figcaption><b>{name}.</b> {caption}</figcaption></figure>"
    )


def _provenance(paths: Iterable[Path]) -> str:
    """The code behind each result, and the settings of each stage, as the files record them."""
    code, settings = [], {}
    for path in paths:
        with storage.read(path) as data:
            stages = storage.settings_of(data)
            stamps = [data.attrs.get(key, "") for key in ("pecvel_version", "code_hash")]
        code.append([path.name, *stamps, ", ".join(stages)])
        for stage, values in stages.items():
            settings[stage, json.dumps(values, ensure_ascii=False)] = None
    results = _table(["result", "pecvel", "code hash", "stages"], code)
    return results + _table(["stage", "settings"], settings)


def _table(header: list[str], rows: Iterable[Iterable[str]]) -> str:
    def line(tag: str, cells: Iterable[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    return "<table>" + line("th", header) + "".join(line("td", row) for row in rows) + "</table>"
