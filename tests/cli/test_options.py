"""A setting is declared once, and is then a flag and a keyword."""

import inspect
import re
from typing import Annotated, Literal

import click
import pytest
from click.testing import CliRunner
from pydantic import Field

import pecvel
from pecvel.cli.main import commands
from pecvel.cli.options import options
from pecvel.core.settings import Model
from pecvel.core.signatures import takes
from pecvel.errors import InputError
from support import ROOT

#: The flags of version 0.1.0 and since, which scripts rely on.
READING = "preset column table drop-bad-rows"
NOISE = "relation zero-point-drift error-scale outlier-share error-velocity cz-min cz-max smoothing"
FLAGS = {
    "reconstruct": f"{READING} {NOISE} estimator sigma-v axes realizations bias density-grid radius"
    " cell mv-radius folds seed figures landmarks no-landmarks fits",
    "growth": f"{READING} {NOISE} redshift-survey method scan no-scan survey-preset survey-column"
    " survey-table survey-drop-bad-rows mag-limit survey-mask survey-depth radius density-grid"
    " grid-cell grid-reach galaxy-sigma8 noise-power gravity-out figures",
    "calibrate": f"{READING} relation curvature no-curvature mag-limit speed-min cz-min cz-max"
    " sigma-v h plane-only error-correlation figures",
    "simulate": "particles box steps seed ranks checkpoint-minutes mesh-factor start-redshift"
    " fixed-amplitude paired power-table initial-conditions",
}


class Toy(Model):
    shape: Literal["round", "flat"] | None = None
    """Its shape."""
    radii: list[Annotated[float, Field(gt=0)]] = [1.0, 2.5]  # noqa: RUF012
    """Its radii [m]."""
    count: int = 3
    """How many."""
    shiny: bool = True
    """Whether it shines."""


def helped(*line):
    result = CliRunner().invoke(commands, [*line, "--help"], terminal_width=500)
    assert result.exit_code == 0
    return result.output


def test_a_model_gives_flags_of_its_types_and_passes_on_only_those_that_were_set():
    seen = []

    @click.command()
    @options(Toy, "toy", names={"radii": "radius"})
    def command(toy):
        seen.append(toy)

    for line in ([], ["--radius=4", "--radius=5", "--count=0", "--no-shiny", "--shape=flat"]):
        command.main(line, standalone_mode=False)
    assert seen == [{}, {"shape": "flat", "radii": (4, 5), "count": 0, "shiny": False}]
    assert "not a valid integer" in CliRunner().invoke(command, ["--count=1.5"]).output
    text = CliRunner().invoke(command, ["--help"], terminal_width=500).output
    assert "Its shape. One of: round, flat.\n" in text
    assert "Its radii [m]. Repeatable.  [default: 1, 2.5]" in text


def test_a_model_gives_keywords_with_their_defaults_and_meanings():
    @takes(Toy, without=["shiny"])
    def call(first, *, seed=1, **options):
        """Play."""
        return options

    line = "(first, *, seed=1, shape=None, radii=[1.0, 2.5], count=3)"
    assert str(inspect.signature(call)) == line
    assert "count : int, default 3\n    How many." in call.__doc__
    assert call(first=0, seed=2, count=5) == {"count": 5}
    with pytest.raises(InputError, match="unknown key 'sead'; did you mean 'seed'"):
        call(0, sead=2)


@pytest.mark.parametrize("name", FLAGS)
def test_a_command_keeps_its_flags_once_each_and_speaks_of_no_null(name):
    options = commands.get_command(None, name).params
    flags = [f for p in options for f in (*p.opts, *p.secondary_opts)]
    assert {f"--{flag}" for flag in f"{FLAGS[name]} out configfile".split()} <= set(flags)
    assert len(flags) == len(set(flags))
    assert not re.search(r"\b(null|None)\b", helped(name))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("growth --density-grid=g --survey-column=ra=1", "--survey-column describes a redshift"),
        ("growth --redshift-survey=s --grid-cell=5", "--grid-cell describes a density grid"),
        ("growth --column=ra=1 --column=ra=2", "--column gives ra twice"),
        ("calibrate --plane-only --cz-min=900", "--cz-min does not go with --plane-only"),
        ("calibrate --error-correlation=0", "--error-correlation needs --plane-only"),
    ],
)
def test_a_flag_that_would_be_ignored_is_refused_by_its_own_name(tmp_path, line, message):
    (tmp_path / "t.csv").write_text("glon,glat,cz_cmb,mu,mu_err\n10,20,6000,34.5,0.2\n")
    arguments = [*line.split(), str(tmp_path / "t.csv"), f"--out={tmp_path / 'out.nc'}"]
    assert message in str(CliRunner().invoke(commands, arguments).exception)


def test_every_public_call_documents_every_parameter():
    calls = [pecvel.read_catalog, pecvel.simulate, pecvel.reconstruct.reconstruct]
    for call in (*calls, *(getattr(pecvel.growth, name) for name in dir(pecvel.growth))):
        for name, parameter in inspect.signature(call).parameters.items():
            assert parameter.kind is not parameter.VAR_KEYWORD
            assert re.search(rf"(?m)^(\w+, )?{name}\b.*\n    \w", call.__doc__), (call, name)


def test_the_help_of_run_is_short_and_names_real_targets():
    text = helped("run")
    rules = "".join(p.read_text() for p in (ROOT / "Snakefile", *ROOT.glob("workflow/rules/*")))
    targets = re.findall(r"(?m)^    ([a-z_]+)  ", text)
    assert {"all", "growth"} <= set(targets) <= set(re.findall(r"rule (\w+):", rules))
    assert len(text.splitlines()) < 40
    assert "--snakemake-help" in text
