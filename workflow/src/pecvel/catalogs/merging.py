"""One row for each group or lone galaxy, so that no measurement and no velocity counts twice."""

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from pecvel.catalogs.correlations import is_correlated, weights_within, with_mean_correlations
from pecvel.catalogs.dropped import drop
from pecvel.catalogs.schema import DIMENSION, column, directions, surveys_of, variable
from pecvel.core.checks import Array, Index
from pecvel.cosmology.frames import sky_angles
from pecvel.errors import InputError

MAX_SURVEYS = 100
#: Rows without an id, at one position and this close in redshift [km/s], are one object.
_SAME_REDSHIFT = 150.0
#: Redshifts of one galaxy that differ by more than this [km/s] cannot both be right.
_CONFLICT = 500.0
_OBJECT_RADIUS = 1.0
"""[degrees]"""
_GROUP_DEPTH = 6000.0
"""[km/s] from the mean; the richest clusters reach about half of it."""
_NO_LABEL = ["", "-1", "-9", "-99", "-999", "-9999", "-99999"]


def _labelled(catalog: xr.Dataset, name: str) -> NDArray[np.bool_]:
    if name not in catalog:
        return np.zeros(catalog.sizes[DIMENSION], bool)
    values = catalog[name].values
    none = [*_NO_LABEL, "0"] if name == "group" else _NO_LABEL
    if values.dtype.kind in "UO":
        return ~np.isin(values, none)
    # NetCDF integers with a fill value are read as floats, with NaN in the gaps.
    return ~(np.isin(values, list(map(int, none[1:]))) | np.isnan(values))


def _shares_errors(catalog: xr.Dataset) -> bool:
    """Whether an object's repeats share most of their error, as one supernova's light curves do."""
    return catalog.attrs.get("repeats") == "shared"


def _links(catalog: xr.Dataset, name: str) -> Index:
    """Pairs of rows, of shape (2, pair), that join each row to the first with its label."""
    rows = np.flatnonzero(_labelled(catalog, name))
    if not rows.size:
        return np.empty((2, 0), np.intp)
    _, first, label = np.unique(catalog[name].values[rows], return_index=True, return_inverse=True)
    return np.stack([rows, rows[first][label]])


def _neighbours(keys: list[np.ndarray], tolerance: float = 0) -> Index:
    """Pairs of rows that agree in every key: in the last within `tolerance`, else exactly."""
    order = np.lexsort(keys[::-1])
    same = np.diff(keys[-1][order]) <= tolerance
    for key in keys[:-1]:
        same &= np.diff(key[order]) == 0
    return np.stack([order[:-1][same], order[1:][same]])


def components(count: int, *links: Index) -> Index:
    """For each of `count` rows, the number of the set that `links` (2, pair) join it to."""
    pairs = np.concatenate(links, axis=1)
    graph = coo_array((np.ones(pairs.shape[1]), tuple(pairs)), shape=(count, count))
    return connected_components(graph, directed=False)[1].astype(np.intp)


def identify(catalog: xr.Dataset) -> tuple[Index, Index]:
    """For each row, the number of its galaxy and that of its group or lone galaxy, from 0."""
    keys = [column(catalog, name) for name in ("glon", "glat", "cz_cmb")]
    twins = _neighbours(keys, _SAME_REDSHIFT)
    # Releases list some supernovae under two names, with and without a prefix such as SN.
    if not _shares_errors(catalog):
        twins = twins[:, ~_labelled(catalog, "id")[twins].all(axis=0)]
    same, count = _links(catalog, "id"), catalog.sizes[DIMENSION]
    toward = directions(catalog)
    apart = np.sum(toward[same[0]] * toward[same[1]], -1) < np.cos(np.radians(_OBJECT_RADIUS))
    if apart.any():
        raise InputError(
            f"id {catalog['id'].values[same[0][apart][0]]} is given to objects more than "
            f"{_OBJECT_RADIUS:g}° apart; make the ids unique, or ignore them with --column id="
        )
    return components(count, same, twins), components(count, same, twins, _links(catalog, "group"))


def _mean(unit: Index, values: Array, weight: Array) -> Array:
    return np.bincount(unit, weight * values) / np.bincount(unit, weight)


def _conflicting(catalog: xr.Dataset, galaxy: Index) -> NDArray[np.bool_]:
    """The rows whose redshift is outvoted by the others of their galaxy."""
    cz, size = column(catalog, "cz_cmb"), np.bincount(galaxy)
    median = cz[np.lexsort([cz, galaxy])][np.cumsum(size) - 1 - size // 2]
    conflicting = (abs(cz - median[galaxy]) > _CONFLICT) & _labelled(catalog, "id")
    undecided = conflicting & (2 * np.bincount(galaxy, conflicting) >= size)[galaxy]
    if undecided.any():
        row = undecided.argmax()
        raise InputError(
            f"id {catalog['id'].values[row]} has the redshifts {median[galaxy[row]]:.0f} and "
            f"{cz[row]:.0f} km/s, and no majority for either; correct one, or ignore the ids "
            "with --column id="
        )
    return conflicting


def _votes(galaxy: Index) -> Array:
    """A galaxy that was measured twice still has one vote on where its group is."""
    return 1 / np.bincount(galaxy)[galaxy]


def _unit_redshift(catalog: xr.Dataset, galaxy: Index, unit: Index) -> Array:
    """For each unit: the group redshift that the table states, or else its galaxies' mean."""
    cz, vote = column(catalog, "cz_cmb"), _votes(galaxy)
    mean = _mean(unit, cz, vote)
    _check_depth(catalog, abs(cz - mean[unit]))
    if "group_cz_cmb" not in catalog:
        return mean
    stated = catalog["group_cz_cmb"].values
    # Galaxies that lie farther from a group than any cluster reaches were put in it by mistake.
    vote = vote * (abs(stated - mean[unit]) <= _GROUP_DEPTH / 2)
    votes = np.bincount(unit, vote)
    return np.divide(np.bincount(unit, vote * np.nan_to_num(stated)), votes, mean, where=votes > 0)


def group_redshift(catalog: xr.Dataset) -> Array:
    """For each row, the CMB redshift cz [km/s] of its group, or of its galaxy if it has none.

    That is the table's `group_cz_cmb` where it has one, and else the mean over the members, with
    one vote a galaxy. The table needs only positions and `cz_cmb`.
    """
    galaxy, unit = identify(catalog)
    keep = ~_conflicting(catalog, galaxy)
    return _unit_redshift(catalog.isel({DIMENSION: keep}), galaxy[keep], unit[keep])[unit]


def _align(unit: Index, survey: Index, mu: Array, weight: Array) -> tuple[Index, Array, Array]:
    """For each unit: its main survey, the shift of its mean to that zero point, and its variance.

    The zero points are the least-squares fit of μ = μ_unit + offset_survey on the overlaps.
    """
    weights = coo_array((weight, (unit, survey))).tocsr()
    total = np.bincount(unit, weight)
    main = np.empty(len(total), np.intp)
    main[unit] = survey
    mixed = np.flatnonzero(np.diff(weights.indptr) > 1)
    shared = weights[mixed].toarray()
    main[mixed] = shared.argmax(axis=1)
    share = shared / total[mixed, None]
    covariance = np.linalg.pinv(np.diag(shared.sum(0)) - shared.T @ share, 1e-10, hermitian=True)
    offsets = covariance @ np.bincount(survey, weight * (mu - _mean(unit, mu, weight)[unit]))
    share[np.arange(len(mixed)), main[mixed]] -= 1
    shift, variance = np.zeros((2, len(total)))
    shift[mixed], variance[mixed] = -share @ offsets, np.sum(share @ covariance * share, axis=1)
    return main, shift, variance


def _weights(catalog: xr.Dataset, galaxy: Index, unit: Index) -> Array:
    """Of each modulus in its unit's mean, whose variance is the inverse of their sum."""
    if is_correlated(catalog):
        return weights_within(catalog, unit)
    mu, error = column(catalog, "mu"), column(catalog, "mu_err")
    weight, size = error**-2, np.bincount(unit)
    first = np.unique(unit, return_index=True)[1]
    # Some tables repeat the group's own modulus for every member: that is one measurement.
    if np.sum(size > 1) >= 3 and np.all((mu == mu[first][unit]) & (error == error[first][unit])):
        return weight / size[unit]
    if _shares_errors(catalog):
        best = np.zeros(galaxy.max() + 1)
        np.maximum.at(best, galaxy, weight)
        return weight * (best / np.bincount(galaxy, weight))[galaxy]
    return weight


def _combine_moduli(catalog: xr.Dataset, unit: Index, weight: Array) -> dict[str, np.ndarray]:
    mu, error = column(catalog, "mu"), column(catalog, "mu_err")
    size, first = np.bincount(unit), np.unique(unit, return_index=True)[1]
    mean, variance = _mean(unit, mu, weight), 1 / np.bincount(unit, weight)
    found = {}
    if "survey" in catalog:
        names, survey = surveys_of(catalog)
        if len(names) > MAX_SURVEYS:
            raise InputError(
                f"there are {len(names)} surveys, over the limit of {MAX_SURVEYS}; "
                "combine them, or ignore the column with --column survey="
            )
        main, shift, extra = _align(unit, survey, mu, weight)
        mean, found["survey"] = mean + shift, names[main]
        # Shared errors cancel between repeats, which therefore fix the offsets far better.
        variance += 0 if _shares_errors(catalog) else extra
    alone = size == 1
    found["mu"] = np.where(alone, mu[first], mean)
    return found | {"mu_err": np.where(alone, error[first], np.sqrt(variance))}


def averaged(catalog: xr.Dataset, unit: Index, weight: Array, vote: Array) -> xr.Dataset:
    """For each `unit`: its modulus by `weight`, its position by `vote`, and its labels."""
    names = [name for name in ("id", "group", "row") if name in catalog]
    merged = catalog[names].isel(
        {DIMENSION: np.unique(unit, return_index=True)[1]}, missing_dims="ignore"
    )
    found = _combine_moduli(catalog, unit, weight)
    centre = np.stack([_mean(unit, axis, vote) for axis in directions(catalog).T], -1)
    found["glon"], found["glat"] = sky_angles(centre)
    merged = merged.assign({name: variable(name, values) for name, values in found.items()})
    if "mu_calibration" in catalog:
        shifts, usual = catalog["mu_calibration"].variable, column(catalog, "mu_err") ** -2
        means = np.transpose([_mean(unit, mode, usual) for mode in shifts.values.T])
        merged["mu_calibration"] = xr.Variable(shifts.dims, means, shifts.attrs)
    return with_mean_correlations(merged, catalog, unit, weight)


def merge(catalog: xr.Dataset) -> xr.Dataset:
    """One row for each group or lone galaxy, with its number of `members`.

    It has their mean position, their `group_redshift` and their inverse-variance modulus, on the
    zero point of the survey that weighs most in it. Labels are the first member's. Raw observables
    and a mock's truth describe single galaxies, and are kept only if nothing is merged.
    """
    galaxy, unit = identify(catalog)
    conflicting = _conflicting(catalog, galaxy)
    repeated = np.zeros(len(unit), bool)
    keys = [galaxy, conflicting, column(catalog, "mu"), column(catalog, "mu_err")]
    repeated[_neighbours(keys)[1]] = True
    catalog = drop(
        catalog, {"conflicting redshift": conflicting, "duplicate measurement": repeated}
    )
    galaxy, unit = (index[~(conflicting | repeated)] for index in (galaxy, unit))
    vote, cz = _votes(galaxy), _unit_redshift(catalog, galaxy, unit)
    counts = catalog["members"].values if "members" in catalog else 1
    found: dict[str, np.ndarray]
    found = {"members": np.rint(np.bincount(unit, vote * counts)).astype(np.int64), "cz_cmb": cz}
    if len(cz) < len(unit):
        merged = averaged(catalog, unit, _weights(catalog, galaxy, unit), vote)
    else:
        merged = catalog.isel({DIMENSION: np.argsort(unit)})
    merged = merged.drop_vars("group_cz_cmb", errors="ignore")
    merged = merged.assign({name: variable(name, values) for name, values in found.items()})
    # The several methods of one row of the table are not several rows.
    methods = _neighbours([galaxy, catalog["row"].values]).shape[1] if "row" in catalog else 0
    return merged.assign_attrs(
        merged_rows=catalog.attrs.get("merged_rows", 0) + len(unit) - methods - len(cz)
    )


def _check_depth(catalog: xr.Dataset, offset: Array) -> None:
    if offset.max() <= _GROUP_DEPTH:
        return
    worst = offset.argmax()
    for name in (name for name in ("group", "id") if _labelled(catalog, name)[worst]):
        raise InputError(
            f"{name} {catalog[name].values[worst]} has a redshift {offset.max():.0f} "
            f"km/s from its mean; correct it, or ignore the column with --column {name}="
        )
    raise InputError("many rows of different redshifts have one position; check those columns")
