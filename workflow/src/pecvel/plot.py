"""A figure of any result: `pecvel.plot(result)`, or `pecvel.plot(result, view)`.

A result is a Dataset or the path of its NetCDF file. `views` lists the figures that it has.
"""

import io
import os
import pkgutil
import sys
from functools import partial
from pathlib import Path
from types import ModuleType

import xarray as xr
from matplotlib.figure import Figure

from pecvel.core import storage
from pecvel.core.render import render, styled
from pecvel.core.sources import exists
from pecvel.errors import InputError
from pecvel.growth.figures import (
    ALONE_VIEWS,
    CALIBRATION_VIEWS,
    FOOTPRINT,
    GRAVITY_VIEWS,
    GROWTH_VIEWS,
)
from pecvel.prediction.figures import PREDICTION_VIEWS
from pecvel.reconstruct.figures import MAP_VIEWS

__all__ = ["figure", "save", "views"]

Result = xr.Dataset | str | os.PathLike[str]

#: The variables that mark a kind of result, and the package that draws some of its views.
_KINDS = [
    ({"slice_density"}, "reconstruct.figures", MAP_VIEWS),
    ({"slice_density"}, "growth.figures", {FOOTPRINT: "coverage"}),
    ({"z_cosmo"}, "prediction.figures", PREDICTION_VIEWS),
    ({"fsigma8"}, "growth.figures", GROWTH_VIEWS | ALONE_VIEWS),
    ({"density", "galaxy_sigma8"}, "growth.figures", GRAVITY_VIEWS),
    ({"scatter"}, "growth.figures", CALIBRATION_VIEWS),
    ({"glon", "glat", "cz_cmb"}, "reconstruct.figures", {"sky": "glon"}),
    ({"glon", "cz_cmb", "mu_err"}, "catalogs", {"hubble_diagram": "mu"}),
    ({"position", "particle"}, "simulation.figures", {"projection": "position"}),
    ({"position", "halo"}, "mocks.figures", {"slab": "mass", "abundance": "mass"}),
]
#: A figure of the workflow is named as its stage is, but for these. The scoreboard itself has none.
_STAGES = {"ensemble": "fig5", "scoreboard": ""}


def views(result: Result) -> list[str]:
    """The names of the figures that `result` has. The first is its default."""
    return list(_modules(_opened(result)))


def figure(result: Result, view: str | None = None) -> Figure:
    """A matplotlib Figure of `result`, which shows in a notebook. `pecvel.plot(...)` is the same.

    Parameters
    ----------
    result
        A map, growth fit, gravity grid, calibration, plane, catalogue, snapshot or its halos, or
        the data of one of the workflow's figures: a Dataset, or the path of its NetCDF file.
    view
        One of `views(result)`; the first unless given.
    """
    data = _opened(result)
    drawn = styled(_module(data, view), data)
    # Jupyter shows a bare Figure only once pyplot has been used.
    vars(drawn)["_repr_png_"] = partial(_png, drawn)
    return drawn


def save(result: Result, view: str, *paths: str | os.PathLike[str]) -> None:
    """Write a `view` of `result` to each of `paths`, such as a PDF and a PNG, as commands do."""
    data = _opened(result)
    render(_module(data, view), data, map(Path, paths))


def _png(drawn: Figure) -> bytes:
    drawn.savefig(image := io.BytesIO(), format="png", dpi=130)
    return image.getvalue()


def _opened(result: Result) -> xr.Dataset:
    if isinstance(result, str | os.PathLike):
        return storage.read(result)
    if not isinstance(result, xr.Dataset):
        raise InputError(
            f"a result is a Dataset or the path of one, not {type(result).__name__}; "
            "a table must go through read_catalog, and a Snapshot through its load(), first"
        )
    return result


def _modules(data: xr.Dataset) -> dict[str, str]:
    """The module that draws each view of `data`."""
    stage = next(reversed(storage.settings_of(data)), "")
    name = _STAGES.get(stage, stage)
    if stage == "scoreboard_view":
        name = "scoreboard" if "survey" in data.dims else "scoreboard_profiles"
    packages = pkgutil.iter_modules([str(Path(__file__).parent)])
    of_workflow = (f"pecvel.{package.name}.figures.{name}" for package in packages)
    if name.isidentifier() and (module := next(filter(exists, of_workflow), None)):
        return {name: module}
    names = {*data.variables, *data.dims}
    return {
        view: f"pecvel.{package}.{view}"
        for marks, package, needs in _KINDS
        for view, needed in needs.items()
        if {*marks, needed} <= names
    }


def _module(data: xr.Dataset, view: str | None) -> str:
    if not (modules := _modules(data)):
        raise InputError(
            "this result has no figure; those that do are maps, growth fits, gravity grids, "
            "calibrations, planes, catalogues, snapshots, halos and the workflow's figures/*.nc"
        )
    if view is not None and view not in modules:
        raise InputError(f"this result has no view {view!r}; it has {', '.join(modules)}")
    return modules[view or next(iter(modules))]


class _CallableModule(ModuleType):
    __call__ = staticmethod(figure)


sys.modules[__name__].__class__ = _CallableModule
