"""Argument types and checks that commands share."""

import functools
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

import click
from pydantic.fields import FieldInfo

from pecvel.core.settings import Model
from pecvel.core.signatures import kinds, meaning, options_of
from pecvel.errors import InputError
from pecvel.resources import require_distinct

FILE = click.Path(dir_okay=False, path_type=Path)
EXISTING = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)

CONFIGFILE = click.option(
    "--configfile", type=EXISTING, help="Workflow settings, for their cosmology."
)
FIGURE_FOLDER = click.option("--figures", type=FOLDER, help="Draw the figures into this folder.")

Options = dict[str, Any]
Command = Callable[..., None]


class Given(Options):
    """The settings that were given as flags, and the `names` of their flags."""

    def __init__(self, values: Options, names: Mapping[str, str]) -> None:
        super().__init__(values)
        self.names = names


def flag(name: str) -> str:
    """The flag of the option `name`."""
    return "--" + name.replace("_", "-")


def options(
    model: type[Model],
    into: str = "",
    *,
    without: Collection[str] = (),
    names: Mapping[str, str] | None = None,
    about: str = "",
    unparsed: bool = False,
) -> Callable[[Command], Command]:
    """Give a command a flag for each setting of `model`, which alone holds its default and checks.

    The command gets those that were set as the one dictionary `into`, or else each by itself, as
    None if it was not. `names` renames flags, and `about` begins each one's help. If
    `unparsed`, a flag that takes a value gives the words of each of its uses.
    """
    fields = options_of(model, without=without)
    own = {key: (names or {}).get(key, key) for key in fields}

    def add(command: Command) -> Command:
        @functools.wraps(command)
        def gathering(**given: Any) -> None:
            found = Given(given_of({key: given.pop(own[key]) for key in fields}), own)
            for key in (key for key in found if dict in kinds(fields[key].annotation)):
                found[key] = found[key] if unparsed else pairs(flag(own[key]), found[key])
            command(**given, **{into: found} if into else dict.fromkeys(fields) | found)

        for key in reversed(fields):
            _option(own[key], fields[key], about, unparsed)(gathering)
        return gathering

    return add


def _option(
    name: str, field: FieldInfo, about: str, unparsed: bool
) -> Callable[[Command], Command]:
    parts, declared, usual = kinds(field.annotation), flag(name), field.default
    look: Options = {"multiple": bool({list, tuple, dict} & set(parts))}
    if bool in parts:
        look |= {"is_flag": True, "default": None}
        declared += "" if usual is False else "/" + flag(f"no_{name}")
        usual = name if usual else None
    elif dict in parts or Literal in parts:
        look["metavar"] = "ROLE=NAME" if dict in parts else "NAME"
    elif str not in parts:
        look["type"] = float if float in parts else int
    values = [] if usual is None else usual if look["multiple"] else [usual]
    shown = ", ".join(f"{value:g}" if isinstance(value, float) else str(value) for value in values)
    text = about + meaning(field) + " Repeatable." * look["multiple"]
    if unparsed and bool not in parts:
        look |= {"multiple": True, "type": str}
    return click.option(declared, help=f"{text}  [default: {shown}]" if shown else text, **look)


def pairs(option: str, words: Iterable[str]) -> dict[str, str]:
    """The `words` ROLE=NAME of an `option`, as a dictionary."""
    found: dict[str, str] = {}
    for word in words:
        role, equals, name = word.partition("=")
        if not equals:
            raise InputError(f"{option} takes ROLE=NAME, such as cz_cmb=Vcmb, not {word!r}")
        if found.setdefault(role, name) != name:
            raise InputError(f"{option} gives {role} twice; keep one")
    return found


def given_of(options: Options) -> Options:
    """The options that the user set. The settings models hold the defaults of the others."""
    return {key: value for key, value in options.items() if value not in (None, ())}


def refuse(reason: str, *groups: Options) -> None:
    """Raise an error that names the first of the options in `groups`, if there is one."""
    for group in groups:
        for key in group:
            name = group.names[key] if isinstance(group, Given) else key
            raise InputError(f"{flag(name)} {reason}; leave it out")


def configured(configfile: Path | None) -> Options:
    """The `cosmology` and `seed` of a file of workflow settings, or the defaults."""
    from pecvel.config.tree import file_settings

    return file_settings(configfile, {}).model_dump(include={"cosmology", "seed"})


def figure_files(folder: Path | None, names: Iterable[str]) -> dict[str, list[Path]]:
    """The PDF and PNG of each figure; there are none without a `folder`."""
    return {n: [folder / f"{n}.pdf", folder / f"{n}.png"] for n in names} if folder else {}


def draw_figures(result: Any, files: Mapping[str, list[Path]]) -> None:
    """Draw those of the `figure_files` that are views of `result`."""
    if files:
        from pecvel import plot

        for view in filter(files.__contains__, plot.views(result)):
            plot.save(result, view, *files[view])


def check_outputs(inputs: Iterable[Path | None], outputs: Iterable[Path | None]) -> None:
    """Refuse now what would lose a file, or fail only after minutes of work.

    The command's --configfile, and the power table that it names, count as inputs too.
    """
    configfile = click.get_current_context().params.get("configfile")
    power_table = configured(configfile)["cosmology"]["power_table"]
    require_distinct([*inputs, configfile, power_table], outputs)
