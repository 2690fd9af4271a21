"""Section 7.1's catalogue: a distant observer looks along z, with Gaussian distance errors."""

from collections.abc import Iterator

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from pecvel.core.progress import track
from pecvel.core.stamping import stamped
from pecvel.core.storage import Chunk, Chunks, Table, described
from pecvel.core.streams import Keyed, stream
from pecvel.core.units import HUBBLE
from pecvel.errors import InputError
from pecvel.paper.distant.settings import TracerSettings

STREAM = "distant observer"
"""Every stage draws the tracers from this random stream, so that all see the same ones."""
_LENGTHS = {
    "x": "position across the line of sight",
    "y": "position across the line of sight",
    "true_distance": "true position along the line of sight, r",
    "distance": "observed distance, d",
    "redshift_distance": "redshift coordinate, s",
}


class DistantObserver:
    """Turns the particles of a snapshot at z = 0 into tracers.

    A particle's error, and its place in the queue to be observed, follow from its id alone.
    So a sparser catalogue is a subset of a denser one, whatever the order of the rows.
    """

    def __init__(
        self, snapshot: xr.Dataset, distance_error: float, rng: np.random.Generator
    ) -> None:
        if snapshot.attrs["scale_factor"] != 1:
            raise InputError("the distant observer needs a snapshot at z = 0")
        self._snapshot, self.distance_error = snapshot, distance_error
        self._scatter, self._queue = Keyed(rng), Keyed(rng)
        self.particle_density = snapshot.sizes["particle"] / snapshot.attrs["box"] ** 3

    def entry_density(self, ids: NDArray[np.integer]) -> NDArray[np.float64]:
        """The tracer density [(h/Mpc)³] above which each particle is in the catalogue."""
        return self._queue.uniform(ids) * self.particle_density

    def tracers(self, density: float | None = None) -> Iterator[Chunk]:
        """Chunks of the catalogue of mean `density` [(h/Mpc)³], or of every particle.

        Distances are not wrapped into the box, so that s − d is a velocity.
        """
        for chunk in track(Chunks(self._snapshot, ["id", "position", "velocity"]), "observing"):
            if density is not None:
                chunk = select(chunk, self.entry_density(chunk["id"]) < density)
            x, y, r = np.ascontiguousarray(chunk["position"].T)
            yield {
                "id": chunk["id"],
                "x": x,
                "y": y,
                "true_distance": r,
                "distance": r + self.distance_error * self._scatter.normal(chunk["id"]),
                "redshift_distance": r + chunk["velocity"][:, 2] / HUBBLE,
            }

    def catalog(self, density: float | None = None) -> Table:
        """`tracers` as a table, with the attributes `box` and `distance_error`."""
        rows = self._snapshot.sizes["particle"]
        if density is not None:
            ids = (chunk["id"] for chunk in Chunks(self._snapshot, ["id"]))
            rows = sum(int(np.count_nonzero(self.entry_density(i) < density)) for i in ids)
        if rows == 0:
            raise InputError(f"no tracer is drawn at a density of {density:g}; raise it")
        columns = {
            name: described("galaxy", np.empty(0, np.float32), "Mpc/h", meaning)
            for name, meaning in _LENGTHS.items()
        }
        no_ids = np.empty(0, self._snapshot["id"].dtype)
        columns["id"] = described("galaxy", no_ids, "1", "particle id")
        attrs = {"box": self._snapshot.attrs["box"], "distance_error": self.distance_error}
        return Table(xr.Dataset(columns, attrs=attrs), "galaxy", self.tracers(density), rows)


@stamped("catalog")
def observe_snapshot(settings: TracerSettings, snapshot: xr.Dataset, *, seed: int) -> Table:
    """The tracers of a snapshot, streamed."""
    observer = DistantObserver(snapshot, settings.distance_error, stream(seed, STREAM))
    return observer.catalog(settings.tracer_density)


def select(chunk: Chunk, wanted: NDArray[np.bool_]) -> Chunk:
    """The `wanted` rows of a chunk."""
    rows = np.flatnonzero(wanted)
    return {name: column[rows] for name, column in chunk.items()}
