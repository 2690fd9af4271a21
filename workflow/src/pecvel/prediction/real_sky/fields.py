"""What each kind of field predicts for a sample: a map, a grid, or a column."""

from typing import Protocol

import numpy as np
import xarray as xr

from pecvel.catalogs.places import Places
from pecvel.catalogs.schema import DIMENSION, column, directions
from pecvel.core.checks import Array, Index
from pecvel.core.progress import track
from pecvel.core.stamping import stamped
from pecvel.core.storage import described, labels
from pecvel.core.streams import stream
from pecvel.cosmology.distances import velocity_response
from pecvel.cosmology.linear import LinearTheory
from pecvel.errors import InputError
from pecvel.fields.redshift_posterior import RedshiftPosterior, dispersion
from pecvel.fields.wiener.stored import PREFIX
from pecvel.prediction.flow import Flow
from pecvel.prediction.matching import matches
from pecvel.prediction.real_sky.published import GridFlow, read_column
from pecvel.prediction.real_sky.settings import FoldSettings, PublishedColumn, PublishedGrid

READINGS = ("line of sight", "redshift")


class Readable(Protocol):
    """A field at distances `r` (line, node) [Mpc/h] along Galactic unit vectors."""

    def velocity(self, direction: Array, r: Array) -> Array:
        """Radial [km/s]."""

    def density(self, direction: Array, r: Array) -> Array:
        """Of galaxies, over its mean."""


def _read(field: Readable, sample: xr.Dataset) -> Array:
    """The velocity [km/s] by each of `READINGS`: its mean over P(r|s), and the flow's at s."""
    toward, s = directions(sample), column(sample, "redshift_distance")
    response = velocity_response(column(sample, "cz_cmb"), sample.attrs["omega_m"])[:, None]
    nodes = RedshiftPosterior(toward, s)
    # A sample's fall in number with distance is no merit of a field, so none is told of it.
    density = field.density(toward, nodes.r)
    shift = response * field.velocity(toward, nodes.r)
    weights = nodes.weights(density, shift, response * dispersion(density))
    mean = np.sum(weights * (nodes.s - nodes.r) / response, axis=1)
    return np.array([mean, field.velocity(toward, s[:, None])[:, 0]])


def _predicted(velocity: Array, name: str, kind: str, **facts: float) -> xr.Dataset:
    found = described(("reading", DIMENSION), velocity, "km/s", "predicted radial velocity")
    coords = {"reading": labels("reading", READINGS, "where the field is read")}
    return xr.Dataset({"velocity": found}, coords, {"field": name, "kind": kind} | facts)


def _folds(objects: Index, seen: Index, count: int, folds: int, seed: int) -> Index:
    """The fold of each of `count` judges, of which those `seen` match the map's `objects`.

    A judge takes the fold of its match that has the most judges. Were a cluster's members dealt
    out at random, every fold would lose that cluster.
    """
    fold = np.zeros(count, np.intp)
    if len(objects):
        dealt = stream(seed, "real sky").permutation(objects.max() + 1) % folds
        order = np.lexsort((objects, -np.bincount(objects)[objects]))
        judges, first = np.unique(seen[order], return_index=True)
        fold[judges] = dealt[objects[order[first]]]
    return fold


def _of_map(result: xr.Dataset, sample: xr.Dataset, most: int, name: str, seed: int) -> xr.Dataset:
    flow, count = Flow.of(result), sample.sizes[DIMENSION]
    places, fitted = Places(directions(sample), column(sample, "cz_cmb")), flow.problem.objects
    # A catalogue seldom says whether a redshift is a group's, so any is allowed to be.
    pairs = matches(result, places, np.ones(count, bool))
    objects, seen = np.unique(pairs[:, np.isin(pairs[0], fitted)], axis=1)
    # A map that saw few of them loses little if it loses all at once.
    folds = min(most, int(np.ceil(100 * len(np.unique(objects)) / max(len(fitted), 1))))
    fold = _folds(objects, seen, count, folds, seed)
    velocity, lost = np.zeros((len(READINGS), count)), []
    for index in track(np.unique(fold), "folds"):
        own, judges = np.unique(objects[fold[seen] == index]), fold == index
        velocity[:, judges] = _read(flow.without(own), sample.isel({DIMENSION: judges}))
        lost.append(len(own))
    kinds = {"distances": len(fitted), "survey": "survey_cz" in result}
    kind = " and ".join(part for part, has in kinds.items() if has)
    kept = 1 - np.mean(lost) / len(fitted) if len(fitted) else np.nan
    matched = len(np.unique(seen)) / count
    return _predicted(velocity, name, kind, folds=len(lost), kept=kept, matched=matched)


def _of_grid(flow: GridFlow, sample: xr.Dataset, name: str) -> xr.Dataset:
    inside = flow.covers(directions(sample), column(sample, "redshift_distance")[:, None])
    if not inside.any():
        raise InputError(f"the grid {name} holds none of the objects; check its geometry")
    return _predicted(_read(flow, sample), name, "grid", covered=inside.mean())


@stamped("real_sky_stored")
def of_stored(
    settings: FoldSettings, sample: xr.Dataset, result: xr.Dataset, *, field: str, seed: int
) -> xr.Dataset:
    """The prediction of a map, or of any other `result` that has a velocity on a grid.

    A map is solved again without every object that may hold the same distance. `kept` is the
    share of its distances that it has in the mean fold, and `matched` that of the sample which it
    may have seen. A grid is taken as it is, and has `covered` a share of the sample.
    """
    try:
        if "observed_velocity" in result or f"{PREFIX}values" in result:
            return _of_map(result, sample.load(), settings.folds, field, seed)
        flow = GridFlow.stored(result)
    except InputError as error:
        raise InputError(f"the field {field}: {error}") from None
    return _of_grid(flow, sample.load(), field)


@stamped("real_sky_grid")
def of_grid(
    settings: PublishedGrid, sample: xr.Dataset, power: xr.Dataset, *, field: str
) -> xr.Dataset:
    """The prediction of a published grid, which has `covered` a share of the sample."""
    flow = GridFlow.published(settings, LinearTheory.of(power).growth_rate)
    return _of_grid(flow, sample.load(), field)


@stamped("real_sky_column")
def of_column(settings: PublishedColumn, sample: xr.Dataset, *, field: str) -> xr.Dataset:
    """The mean of a column over each object's rows, or 0 where it has `covered` none."""
    values, rows = read_column(settings), sample["entry_row"].values
    if len(values) != (sample.attrs["table_rows"] or max(len(values), rows.max())):
        raise InputError(
            f"{settings.path} has {len(values):,} rows, and the table of the distances "
            f"{sample.attrs['table_rows'] or rows.max():,}; it needs one for each, in order"
        )
    own, known = sample["entry_object"].values, np.isfinite(values[rows - 1])
    count = np.bincount(own, known)
    mean = np.bincount(own, np.nan_to_num(values[rows - 1])) / np.maximum(count, 1)
    velocity = np.tile(mean, (len(READINGS), 1))
    return _predicted(velocity, field, "column", covered=float(np.mean(count > 0)))
