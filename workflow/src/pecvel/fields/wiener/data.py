"""Data as the filter takes them, and what an estimator makes of a catalogue or of its parts."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.sparse import csr_array, diags_array, eye_array, vstack

from pecvel.core.checks import Array, Index
from pecvel.fields.wiener.field import Field
from pecvel.fields.wiener.noise import Noise, Nuisance
from pecvel.fields.wiener.operators import Mixed, Operator, Stacked


def _zeros(rows: int, beside: Array) -> csr_array:
    return csr_array((rows, beside.shape[1]))


@dataclass(frozen=True)
class Data:
    """values = operator(field) + nuisance terms + `noise`.

    A nuisance of one term may be the amplitude of a known flow, which `flows` then has under the
    same name. A solution's field includes it.
    """

    operator: Operator
    values: Array
    noise: Noise
    nuisances: dict[str, Nuisance] = field(default_factory=dict)
    flows: dict[str, Field] = field(default_factory=dict)

    def followed_by(self, other: "Data") -> "Data":
        """These rows and then the `other`'s, which are independent and have other nuisances."""
        count, more = len(self.values), len(other.values)
        nuisances = {
            name: Nuisance(
                vstack([_zeros(before, terms), csr_array(terms), _zeros(after, terms)]), width
            )
            for data, before, after in ((self, 0, more), (other, count, 0))
            for name, (terms, width) in data.nuisances.items()
        }
        operator, values = Stacked(self.operator, other.operator), np.r_[self.values, other.values]
        noise = Noise.stacked(self.noise, other.noise)
        return Data(operator, values, noise, nuisances, self.flows | other.flows)

    def padded(self, columns: Array) -> csr_array:
        """`columns` (row, term) that are given for the first rows, with zeros for the rest."""
        return vstack(
            [csr_array(columns), _zeros(len(self.values) - columns.shape[0], columns)], "csr"
        )

    @property
    def variance(self) -> Array:
        """Of each row's noise."""
        return self.noise.variance

    def marginalising(self, **nuisances: Nuisance) -> "Data":
        """The same data with more nuisance terms."""
        return replace(self, nuisances=self.nuisances | nuisances)


class DataModel(NamedTuple):
    """The data, whose first rows are the galaxies, and how those respond to the distance scale.

    If every measured distance is too long by a small factor e^x, a datum falls by x·`leverage`.
    Each galaxy is put `at` a coordinate [Mpc/h], which its datum's noise does not move, and its
    distance error gives its datum the `distance_variance`.
    """

    data: Data
    leverage: Array
    at: Array
    distance_variance: Array
    shells: Array | None = None
    """The same for any further rows, of shape (row, galaxy): each galaxy's part in them."""

    def zero_points(self, member: Array, at_redshift: Array | None = None) -> Array:
        """The sparse templates of x in all rows, for each column of `member` (galaxy, zero point).

        Where x depends on distance, `member` has it at `at`, and `at_redshift` has it at s.
        """
        rows = [diags_array(self.leverage) @ csr_array(member, dtype=float)]
        if self.shells is not None:
            rows.append(csr_array(self.shells @ (member if at_redshift is None else at_redshift)))
        return -vstack(rows, format="csr")


def joined(models: Sequence[DataModel], parts: Sequence[Index]) -> DataModel:
    """One model in the catalogue's order, from those of its `parts`. Each keeps its nuisances."""
    all_data = [model.data for model in models]
    is_galaxy = np.concatenate([np.arange(len(m.data.values)) < len(m.leverage) for m in models])
    galaxies = np.argsort(np.concatenate(parts))
    order = np.append(np.flatnonzero(is_galaxy)[galaxies], np.flatnonzero(~is_galaxy))
    nuisances = {
        name: Nuisance(block_diag(*(d.nuisances[name].templates for d in all_data))[order], width)
        for name, (_, width) in all_data[0].nuisances.items()
    }
    data = Data(
        Mixed(eye_array(len(order), format="csr")[order], Stacked(*(d.operator for d in all_data))),
        np.concatenate([d.values for d in all_data])[order],
        Noise.stacked(*(d.noise for d in all_data)).only(order),
        nuisances,
    )
    each = np.hstack([(m.leverage, m.at, m.distance_variance) for m in models])[:, galaxies]
    whole = DataModel(data, *each)
    if models[0].shells is None:
        return whole
    return whole._replace(shells=block_diag(*(model.shells for model in models))[:, galaxies])
