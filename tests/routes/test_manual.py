"""Every example at its own size, with its figures. Of the workflow, only the quick one is run."""

import pytest

import examples


@pytest.mark.parametrize(
    "page", list(filter(examples.has_examples, examples.PAGES)), ids=lambda page: page.stem
)
def test_a_page_of_the_manual(reader, page):
    reader(thorough=True).follow(examples.blocks_of(page))
