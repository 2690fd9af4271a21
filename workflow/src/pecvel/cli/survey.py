"""The options of a redshift survey, which maps and growth fits share."""

from collections.abc import Callable, Mapping
from typing import Any

import click

from pecvel.cli.options import FILE, Command, Options, given_of, options, refuse
from pecvel.cli.reading import reading_options, table_of
from pecvel.fields.gravity.settings import SURVEY_MAPS, GravitySettings

SURVEY_FILES = ("redshift_survey", *SURVEY_MAPS)
_ABOUT = "Redshift survey: "


def survey_options(names: Mapping[str, str] | None = None) -> Callable[[Command], Command]:
    """Give a command all that `gravity_from` takes. `names` renames flags of the grid."""
    survey = "A flux-limited table, such as 2MRS, or the gravity grid that was made of one."
    mask = "Its completeness, 0 to 1, as a HEALPix FITS map."
    depth = "Its magnitude limit, as a HEALPix FITS map."
    decorators = [
        click.option("--redshift-survey", type=FILE, help=survey),
        reading_options("survey_", distances=False, about=_ABOUT),
        options(GravitySettings, "gravity", names=names, about=_ABOUT),
        click.option("--survey-mask", type=FILE, help=mask),
        click.option("--survey-depth", type=FILE, help=depth),
    ]

    def add(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return add


def gravity_from(given: Options, cosmology: Options) -> Any:
    """The gravity grid of the redshift survey, or None if none was `given`."""
    from pecvel.fields.gravity.calls import stored_gravity, survey_gravity

    survey, maps = given["redshift_survey"], given_of({name: given[name] for name in SURVEY_MAPS})
    described = given["survey_reading"], given["gravity"], maps
    if not survey:
        refuse("describes a redshift survey", *described)
        return None
    if (grid := stored_gravity(survey)) is not None:
        refuse(f"describes a survey's table, but {survey} is a finished grid", *described)
        return grid
    with table_of(survey, given["survey_reading"]) as table:
        return survey_gravity(table, cosmology=cosmology, **given["gravity"], **maps)
