"""The covariance of a table's moduli: reading it, checking it, and taking out its velocity term."""

import gzip
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from pecvel.catalogs.correlations import check_matrix_size, with_correlations
from pecvel.catalogs.merging import identify
from pecvel.catalogs.reading.distances import DISCERNIBLE, without_velocity
from pecvel.catalogs.schema import column, variable
from pecvel.core.checks import Array, Index
from pecvel.core.tables.source import GZIP_MAGIC, naming
from pecvel.errors import InputError
from pecvel.indicators.lognormal import LN_PER_MAG

_ASYMMETRY = 1e-4
"""In correlation. Releases round the two halves of a matrix apart."""
_LARGEST_ERROR = 2.0
"""[mag]. No method is so poor that its typical error exceeds this."""
_BLOCK = 2**20
_SEPARATORS = str.maketrans(',;"', "   ")


def _blocks(path: Path) -> Iterator[Array]:
    """The numbers of a text file, some lines at a time."""
    with path.open("rb") as file:
        opener: Any = gzip.open if file.read(len(GZIP_MAGIC)) == GZIP_MAGIC else open
    with opener(path, "rt", encoding="utf-8-sig", errors="replace") as text:
        while lines := text.readlines(_BLOCK):
            yield np.array(re.sub("#.*", "", "".join(lines)).translate(_SEPARATORS).split(), float)


def _text(path: Path, count: int) -> Array:
    """The `count`² entries of a text file, which may follow their size."""
    blocks, total = [np.empty(0)], 0
    for block in _blocks(path):
        blocks.append(block)
        if (total := total + len(block)) > count**2 + 1:
            break
    numbers = np.concatenate(blocks)
    # No variance of a modulus is a whole number above 1.
    if total and numbers[0] > 1 and numbers[0].is_integer():
        _check_shape((int(numbers[0]),) * 2, count)
        numbers = numbers[1:]
    if len(numbers) != count**2:
        found = "more" if len(numbers) > count**2 else f"{len(numbers):,}"
        raise InputError(
            f"the table's {count:,} rows need {count**2:,} entries, and it has {found}; check that "
            "it is whole, and has decimal points"
        )
    return numbers.reshape(count, count)


def _check_shape(shape: tuple[int, ...], count: int) -> None:
    if shape != (count, count):
        raise InputError(
            f"its size is {' by '.join(map(str, shape)) or 'that of one number'}, but the table "
            f"has {count:,} rows; it needs a row and a column for each, in the table's order"
        )


def _loaded(source: Any, count: int) -> np.ndarray:
    try:
        if not isinstance(source, Path):
            return np.asarray(source, float)
        with source.open("rb") as file:
            binary = file.read(6) == np.lib.format.MAGIC_PREFIX
        return np.load(source, mmap_mode="r") if binary else _text(source, count)
    except InputError:
        raise
    except (ValueError, TypeError, EOFError, zlib.error) as error:
        raise InputError(
            f"it is no matrix of numbers ({ascii(str(error))[1:-1][:80]}); give a .npy file, or "
            "UTF-8 text with the size and then the entries"
        ) from None


def _is_positive(matrix: Array) -> bool:
    try:
        return bool(np.all(np.diag(np.linalg.cholesky(matrix)) ** 2 > 1e-9 * np.diag(matrix)))
    except np.linalg.LinAlgError:
        return False


def _check_entries(matrix: Array, number: Index) -> None:
    """Refuse what is no covariance of moduli. Rows have their `number` in the table."""
    for row, other in np.argwhere(~np.isfinite(matrix))[:1]:
        raise InputError(f"its entry in row {number[row]}, column {number[other]} is not finite")
    for row in np.flatnonzero(np.diag(matrix) <= 0)[:1]:
        raise InputError(
            f"it is not positive definite: row {number[row]} has the variance {matrix[row, row]:g}"
        )
    error = np.sqrt(np.diag(matrix))
    for row, other in np.argwhere(abs(matrix - matrix.T) > _ASYMMETRY * np.outer(error, error))[:1]:
        raise InputError(
            f"it is not symmetric: row {number[row]}, column {number[other]} has "
            f"{matrix[row, other]:g}, and its mirror image {matrix[other, row]:g}"
        )
    if np.median(error) > _LARGEST_ERROR:
        raise InputError(
            f"it gives a typical error of {np.median(error):.3g} mag; check that it is in mag², "
            "and not the inverse"
        )
    if not _is_positive(matrix):
        raise InputError(
            "it is not positive definite; if it holds only the systematic errors, add the "
            "statistical variances to its diagonal"
        )


def read_covariance(source: Any, count: int, rows: Index) -> Array:
    """The checked covariance [mag²] of some `rows` of `count`, from a Path or an array."""
    check_matrix_size(count)
    with naming(f"the covariance {source}" if isinstance(source, Path) else "the covariance"):
        whole = _loaded(source, count)
        _check_shape(whole.shape, count)
        if whole.dtype.kind not in "iuf":
            raise InputError(f"it must hold real numbers, not {whole.dtype}")
        matrix = np.array(whole[np.ix_(rows, rows)], float)
        _check_entries(matrix, rows + 1)
    return (matrix + matrix.T) / 2


def _velocity_part(catalog: xr.Dataset, matrix: Array, term: Array) -> tuple[Array, np.ndarray]:
    """What the velocity `term` [mag] adds to `matrix`, and the rows that cannot hold theirs.

    Those get none. An object's repeats have one velocity between them, unless more rows can hold
    theirs if it is on the diagonal alone.
    """
    whole, inverse = np.outer(term, term), np.linalg.inv(matrix)
    found = []
    for mover in (identify(catalog)[0], np.arange(len(term))):
        part = whole * (mover[:, None] == mover)
        # The share of an object's variance, given all the others, that its velocity would be.
        lost = np.bincount(mover, np.sum(part * inverse, axis=1))[mover] > 1 - DISCERNIBLE
        found.append((part * ~lost, lost))
    return min(found, key=lambda pair: pair[1].sum())


def with_covariance(catalog: xr.Dataset, matrix: Array, term: Array | None) -> xr.Dataset:
    """The catalogue with the errors of `matrix` [mag²], less any velocity `term` [mag] in it."""
    if "mu" not in catalog:
        raise InputError("only a table of moduli can have a covariance; leave it out")
    error = np.sqrt(np.diag(matrix))
    catalog = catalog.assign(mu_err=variable("mu_err", error)).assign_attrs(error_velocity=0.0)
    if term is not None:
        part, lost = _velocity_part(catalog, matrix, np.nan_to_num(term))
        catalog, matrix = without_velocity(catalog, term, lost), matrix - part
        if not _is_positive(matrix):
            raise InputError(
                "the covariance is not positive definite without the velocity term, so it cannot "
                "include it; correct it, or give --error-velocity 0"
            )
    if "sigma_ln" in catalog:
        d, sigma = column(catalog, "distance"), LN_PER_MAG * error
        # Every correction to ln d is proportional to the variance.
        power = (sigma / column(catalog, "sigma_ln")) ** 2
        corrected = d * (column(catalog, "corrected_distance") / d) ** power
        found = {"sigma_ln": sigma, "corrected_distance": corrected}
        catalog = catalog.assign({name: variable(name, values) for name, values in found.items()})
    left = np.sqrt(np.diag(matrix))
    return with_correlations(catalog, np.arange(len(left)), matrix / np.outer(left, left))
