"""What a data model returns, and the joining of several parts of a catalogue into one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.sparse import eye_array

from pecvel.fields.wiener.operators import Mixed, Stacked
from pecvel.fields.wiener.solver import Data, Nuisance
from pecvel.indicators.checks import Array
from pecvel.indicators.lattice import Index


class Model(NamedTuple):
    """The data, whose first rows are the galaxies, and how those respond to the distance scale.

    If every measured distance is too long by a small factor e^x, a datum falls by x·`leverage`.
    """

    data: Data
    leverage: Array
    shells: Array | None = None
    """The same for any further rows, of shape (row, galaxy): each galaxy's part in them."""

    def zero_points(self, member: Array) -> Array:
        """The templates of x in all rows, for each column of `member` (galaxy, zero point)."""
        rows = [self.leverage[:, None] * member]
        return -np.vstack(rows if self.shells is None else [*rows, self.shells @ member])


def joined(models: Sequence[Model], parts: Sequence[Index]) -> Model:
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
        np.concatenate([d.variance for d in all_data])[order],
        nuisances,
    )
    leverage = np.concatenate([model.leverage for model in models])[galaxies]
    if models[0].shells is None:
        return Model(data, leverage)
    return Model(data, leverage, block_diag(*(model.shells for model in models))[:, galaxies])
