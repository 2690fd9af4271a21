"""The errors that a catalogue's moduli share.

`mu_correlation` is their correlation matrix, and each object's `correlated_row` its place there, or
−1 if it shares none. So objects may be dropped or reordered, and their errors rescaled, freely.
"""

from collections.abc import Sequence

import numpy as np
import xarray as xr
from scipy.linalg import block_diag
from scipy.sparse import csr_array

from pecvel.catalogs.schema import DIMENSION, column, variable
from pecvel.core.checks import Array, Index
from pecvel.core.storage import described
from pecvel.errors import InputError

MOST_CORRELATED = 5000
"""Rows. Time grows as their cube, and memory as their square."""
_ROW, _MATRIX = "correlated_row", "mu_correlation"
_LEAST_WEIGHT = 1e-6


def check_matrix_size(rows: int) -> None:
    """Refuse a covariance of more than `MOST_CORRELATED` rows."""
    if rows > MOST_CORRELATED:
        raise InputError(
            f"a covariance of {rows:,} rows is over the limit of {MOST_CORRELATED:,}; "
            "cut the table and the matrix to the nearer objects, or leave out the covariance"
        )


def is_correlated(catalog: xr.Dataset) -> bool:
    """Whether any of its errors are shared."""
    return _ROW in catalog and bool(np.any(catalog[_ROW].values >= 0))


def correlations_of(catalog: xr.Dataset) -> tuple[Index, Array]:
    """The objects that share errors, and a copy of their correlation matrix."""
    if _ROW not in catalog:
        return np.empty(0, np.intp), np.eye(0)
    rows = np.flatnonzero((place := catalog[_ROW].values) >= 0)
    return rows, catalog[_MATRIX].values[np.ix_(place[rows], place[rows])]


def with_correlations(catalog: xr.Dataset, rows: Index, correlation: Array) -> xr.Dataset:
    """The catalogue, of which only the objects `rows` share errors, by this `correlation`."""
    catalog = catalog.drop_vars([_ROW, _MATRIX], errors="ignore")
    if not (shared := np.count_nonzero(correlation, axis=1) > 1).any():
        return catalog
    place, dims = np.full(catalog.sizes[DIMENSION], -1), ("correlated", "other_correlated")
    place[rows[shared]] = np.arange(shared.sum())
    matrix = described(dims, correlation[np.ix_(shared, shared)], "1", "correlation of the moduli")
    row = described(DIMENSION, place, "1", f"place in {_MATRIX}; -1 for an independent error")
    return catalog.assign({_ROW: row, _MATRIX: matrix})


def with_joined_correlations(whole: xr.Dataset, parts: Sequence[xr.Dataset]) -> xr.Dataset:
    """`whole`, whose objects are those of independent `parts` in turn, with their correlations."""
    rows, matrices = zip(*map(correlations_of, parts), strict=True)
    check_matrix_size(sum(map(len, rows)))
    starts = np.cumsum([0, *(part.sizes[DIMENSION] for part in parts[:-1])])
    return with_correlations(
        whole, np.concatenate(list(map(np.add, rows, starts))), block_diag(*matrices)
    )


def weights_within(catalog: xr.Dataset, unit: Index) -> Array:
    """The weights [1/mag²] that give each `unit`'s mean modulus the least variance, if positive."""
    (rows, correlation), error = correlations_of(catalog), column(catalog, "mu_err")
    weight, own = error**-2, unit[rows]
    for label in np.flatnonzero(np.bincount(own) > 1):
        some = np.flatnonzero(own == label)
        inverse = 1 / error[rows[some]]
        best = inverse * np.linalg.solve(correlation[np.ix_(some, some)], inverse)
        # A negative weight would put the mean outside the measurements.
        weight[rows[some]] = np.maximum(best, _LEAST_WEIGHT * inverse**2)
    return weight


def with_mean_correlations(
    merged: xr.Dataset, catalog: xr.Dataset, unit: Index, weight: Array
) -> xr.Dataset:
    """`merged`, with the covariance of each `unit`'s mean by `weight` of a `catalog`'s moduli.

    Its `mu_err` is that of the weights' sum, with any further variance, which stays.
    """
    if not is_correlated(catalog):
        return merged
    (rows, correlation), total = correlations_of(catalog), np.bincount(unit, weight)
    part = weight / total[unit] * column(catalog, "mu_err")
    units, place = np.unique(unit[rows], return_inverse=True)
    mixing = csr_array((part[rows], (place, np.arange(len(rows)))))
    np.fill_diagonal(correlation, 0)
    shared, variance = mixing @ (mixing @ correlation).T, column(merged, "mu_err") ** 2
    variance[units] += (np.bincount(unit, part**2) - 1 / total)[units] + np.diag(shared)
    shared /= np.sqrt(np.outer(variance[units], variance[units]))
    np.fill_diagonal(shared, 1)
    merged = merged.assign(mu_err=variable("mu_err", np.sqrt(variance)))
    return with_correlations(merged, units, shared)
