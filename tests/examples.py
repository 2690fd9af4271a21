"""Finding the examples in a Markdown page, and running them as its reader would.

The blocks of a page run in order, in one folder, and its Python blocks share their variables.
A file that an example names and no earlier one wrote comes from `stand_ins`.

| block | what is done with it |
|---|---|
| `python` | it is run |
| `sh`, or no language | its `pecvel` and `snakemake` lines are run; the workflow's as a dry run |
| `yaml` | it is checked as settings, and saved if it starts with a comment such as `# my.yaml` |
| any other, such as `text` | nothing |

After a line `<!-- not run: the reason -->`, a block is only parsed.
"""

import contextlib
import functools
import importlib
import os
import re
import shlex
import socket
import sys
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import pytest
import yaml
from markdown_it import MarkdownIt

from stand_ins import NAMES
from support import ROOT, pecvel, succeeds

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
_SHELLS = ("", "sh", "bash", "shell", "console")
_LAUNCHERS = ("srun", "mpiexec", "nohup", "time")

_SMALL_OPTIONS = {
    "reconstruct": ("--cell", 20, "--realizations", 2),
    "growth": ("--no-scan",),
    "simulate": ("--particles", 16, "--steps", 2, "--ranks", 1),
    "halos": ("--ranks", 1),
    "basins": ("--realizations", 2),
}
_SMALL_DEFAULTS = {
    "pecvel.reconstruct.reconstruct": {"cell": 20, "realizations": 2},
    "pecvel.growth.survey_gravity": {"cell": 10},
}


class Block(NamedTuple):
    place: str
    language: str
    text: str
    runs: bool


def blocks_of(page):
    found, runs = [], True
    for token in MarkdownIt().parse(page.read_text(encoding="utf-8")):
        if token.type == "fence":
            place = f"{page.name}:{token.map[0] + 1}"
            found.append(Block(place, token.info.partition(" ")[0], token.content, runs))
        runs = not (token.type == "html_block" and token.content.startswith("<!-- not run:"))
    return found


def commands_of(block):
    """The arguments of each line that calls pecvel; `snakemake` counts as `pecvel run`."""
    for line in block.text.replace("\\\n", " ").splitlines() if block.language in _SHELLS else []:
        line = line.removeprefix("$ ")
        if not re.match(rf"((?:{'|'.join(_LAUNCHERS)}) .*)?\S*\b(pecvel|snakemake)( |$)", line):
            continue
        words = shlex.split(re.sub(r" [|>&].*", "", line), comments=True)
        names = [Path(word).name for word in words]
        for place in [n for n, name in enumerate(names) if name in ("pecvel", "snakemake")][:1]:
            yield ["run"] * (names[place] == "snakemake") + words[place + 1 :]


def has_examples(page):
    blocks = blocks_of(page)
    return any(b.language in ("python", "yaml") or any(commands_of(b)) for b in blocks)


def _without(arguments, *options):
    """`arguments` less each of the `options` and its value."""
    return [pair[1] for pair in pairwise(["", *arguments]) if not set(pair) & set(options)]


def dry_run(folder, arguments):
    """Whether `pecvel run` can plan these `arguments`, and what it says.

    It takes the process over, so it needs one of its own. That may serve many calls.
    """
    from snakemake import cli

    from pecvel.cli.main import commands

    def snakemake(_, line):
        line = line[line.index("snakemake") + 1 :]
        cli.parse_args(line)
        # These would need conda, a cluster or finished results, even in a dry run.
        cli.main(["--dry-run", *_without(line, "--sdm", "--report"), "--executor", "dryrun"])

    os.chdir(folder)
    os.execv, log = snakemake, Path("dry-run.log")
    with log.open("w") as file:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())
    status = 0
    try:
        commands(arguments, prog_name="pecvel")
    except SystemExit as end:
        status = end.code
    sys.stdout.flush()
    return not status, f"{log.read_text()[-3000:]}\n{status}"


class Reader:
    """Runs examples in the current folder. `planner` is an executor for `dry_run`.

    Unless it is `thorough`, it makes the defaults small and draws no command's figures.
    """

    def __init__(self, stand_ins, planner, patch, thorough=False):
        self.stand_ins, self.planner, self.thorough = stand_ins, planner, thorough
        self.variables = {"__name__": "__main__"}
        patch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("it uses the network"))
        for name, defaults in {} if thorough else _SMALL_DEFAULTS.items():
            module, _, call = name.rpartition(".")
            real = getattr(importlib.import_module(module), call)
            patch.setattr(name, functools.wraps(real)(functools.partial(real, **defaults)))

    def follow(self, blocks):
        for block in blocks:
            with self._explaining(block):
                if block.language == "python":
                    self._python(block)
                elif block.language == "yaml":
                    self._settings(block)
                for arguments in commands_of(block):
                    self._command(arguments, block)

    @contextlib.contextmanager
    def _explaining(self, block):
        try:
            yield
        except Exception as error:
            names = ", ".join(name for names in NAMES.values() for name in names)
            error.add_note(f"In the example at {block.place}:\n{block.text}")
            error.add_note(f"If it lacks a file, add one to tests/stand_ins.py, which has: {names}")
            raise

    def _supply(self, text):
        read = re.sub(r"(-out|--fits|\.save|\.to_netcdf)[ =(]+\S+", "", text)
        self.stand_ins.supply(set(re.findall(r"[\w./+-]+", read)), Path.cwd())

    def _python(self, block):
        code = compile(block.text, block.place, "exec")
        if block.runs:
            self._supply(block.text)
            exec(code, self.variables)

    def _settings(self, block):
        from pecvel.config.tree import Config

        values = yaml.safe_load(block.text)
        if block.runs:
            Config.parse(values)
            if named := re.match(r"# (\S+\.yaml)", block.text):
                Path(named[1]).write_text(block.text, encoding="utf-8")

    def _command(self, arguments, block):
        from pecvel.cli.main import commands

        name, *rest = arguments or ["--help"]
        # What the workflow is asked for, it must make itself.
        self._supply(" ".join(w for w in rest if name != "run" or not w.startswith("results/")))
        if {"-h", "--help", "--version"} & {name, *rest}:
            succeeds("pecvel", name, *rest) if name == "run" else pecvel(name, *rest)
        elif name == "run":
            self._workflow(arguments, block.runs)
        else:
            commands.get_command(None, name).make_context(name, list(rest))
            # What is meant for a cluster is always made small.
            if block.runs and self.thorough and "srun " not in block.text:
                succeeds("pecvel", name, *rest)
            elif block.runs:
                pecvel(name, *_without(rest, "--figures"), *_SMALL_OPTIONS.get(name, ()))

    def _workflow(self, arguments, runs):
        from snakemake.cli import parse_args

        plain = not {"--profile", "--sdm", "--report", "config/cf4.yaml"} & set(arguments)
        if not runs:
            parse_args(_without(arguments[1:], "--profile"))
        elif self.thorough and plain and "config/quick.yaml" in arguments:
            succeeds("pecvel", *arguments)
        else:
            planned, said = self.planner.submit(dry_run, Path.cwd(), arguments).result()
            assert planned, said
