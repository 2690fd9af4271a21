"""The links between the pages of the manual."""

import functools
import re
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt

from examples import PAGES
from support import ROOT


@functools.cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def links(page):
    """The file and the anchor of each link or image that stays within the project."""
    for child in (child for token in tokens(page) for child in token.children or []):
        address = child.attrs.get("href") or child.attrs.get("src")
        if address and not re.match(r"\w+:", address):
            name, _, anchor = unquote(address).partition("#")
            yield (page.parent / name).resolve() if name else page, anchor


def anchors(page):
    """The anchors of the headings, as GitHub spells them."""
    found = tokens(page)
    titles = (found[n + 1].content for n, token in enumerate(found) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.fixture(scope="module")
def headings():
    return {page: anchors(page) for page in [*PAGES, ROOT / "CHANGELOG.md"]}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.stem)
def test_every_link_leads_somewhere(page, headings):
    for file, anchor in links(page):
        assert file.exists()
        assert not anchor or anchor in headings[file], file.name


def test_the_readme_lists_every_page():
    readme, *manual = PAGES
    assert not set(manual) - {file for file, _ in links(readme)}
