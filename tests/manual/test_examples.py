"""Every example of the README and the manual, made small. tests/routes runs them as they stand."""

import pytest

import examples


@pytest.mark.parametrize(
    "page", list(filter(examples.has_examples, examples.PAGES)), ids=lambda page: page.stem
)
def test_a_page_can_be_followed(reader, page):
    reader().follow(examples.blocks_of(page))


def test_commands_are_found_however_they_are_written(tmp_path):
    lines = [
        "$ .venv/bin/snakemake theory --config 'a={b: 1}'  # a comment",
        "srun --mpi=pmi2 pecvel simulate \\\n    --out a.nc > log",
        "~/pecvel/bin/pip install pecvel",
        "pecvel: it's a message",
    ]
    (tmp_path / "a.md").write_text("\n".join(["<!-- not run: why -->", "```", *lines, "```"]))
    (block,) = examples.blocks_of(tmp_path / "a.md")
    assert not block.runs
    assert list(examples.commands_of(block)) == [
        ["run", "theory", "--config", "a={b: 1}"],
        ["simulate", "--out", "a.nc"],
    ]


@pytest.mark.parametrize(
    ("language", "text", "cause"),
    [
        ("python", "open('unheard_of.csv')", "add one to tests/stand_ins.py"),
        ("sh", "pecvel reconstruct table4.dat --out a.nc --smoothing -1", "smoothing"),
        ("sh", "snakemake no_such_target", "no_such_target"),
        ("sh", "snakemake --config sede=2", "sede"),
        ("yaml", "simulation: {stpes: 3}", "stpes"),
    ],
)
def test_a_wrong_example_fails(reader, language, text, cause):
    with pytest.raises(Exception, match=cause) as caught:
        reader().follow([examples.Block("a.md:7", language, text, True)])
    assert "a.md:7" in caught.value.__notes__[0]
    assert language == "python" or cause in str(caught.value)
