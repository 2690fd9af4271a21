"""One rank's share of the particles."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from mpi4py import MPI
from numpy.typing import NDArray

from pecvel.core.jit import inline, kernel
from pecvel.mesh.grid import Real
from pecvel.simulation.limits import id_bytes

Columns = Mapping[str, NDArray[Any]]

# Spare rows cost no memory until they are written.
_HEADROOM = 1.25


class Particles:
    """Equal masses, `side`³ over all ranks, in a periodic `box` [Mpc/h] at scale factor `a`.

    Columns are `position` (n, 3) [Mpc/h], `velocity` (n, 3) [peculiar km/s] and `id` (n,),
    the lattice index (i·side + j)·side + k. A new instance has no rows.
    """

    def __init__(self, comm: MPI.Intracomm, side: int, box: float, a: float) -> None:
        self.comm, self.side, self.box, self.a = comm, side, box, a
        self._count = 0
        room = int(_HEADROOM * side**3 / comm.size)
        self._store: dict[str, NDArray[Any]] = {
            "position": np.empty((room, 3), np.float32),
            "velocity": np.empty((room, 3), np.float32),
            "id": np.empty(room, f"u{id_bytes(side)}"),
        }

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, name: str) -> NDArray[Any]:
        """A view of one column, valid until the next `resize`."""
        return self._store[name][: self._count]

    def columns(self) -> Columns:
        """Views of all columns."""
        return {name: self[name] for name in self._store}

    def resize(self, count: int) -> None:
        """Change the number of rows; new ones are not initialised."""
        for name, old in self._store.items():
            if count > len(old):
                self._store[name] = np.empty((int(_HEADROOM * count), *old.shape[1:]), old.dtype)
                self._store[name][: self._count] = old[: self._count]
        self._count = count

    def append(self, columns: Columns) -> None:
        """Add rows at the end."""
        start = self._count
        self.resize(start + len(columns["id"]))
        for name, column in self.columns().items():
            column[start:] = columns[name]


@inline
def _wrap(x: np.float32, box: np.float32) -> np.float32:
    """The coordinate `x` brought into [0, box)."""
    x -= box * np.floor(x / box)
    # Rounding can leave a point that was at a face just outside.
    return np.float32(0) if (x < 0) | (x >= box) else x


@kernel
def drift(position: Real, direction: Real, step: np.float32, box: np.float32) -> None:
    """Add `step` × `direction` to `position`, and wrap it. Both are flat."""
    for at in range(len(position)):
        position[at] = _wrap(position[at] + step * direction[at], box)
