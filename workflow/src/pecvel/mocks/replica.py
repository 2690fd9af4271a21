"""A mock survey with the sky coverage, depth and errors of a real catalogue."""

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.special import ndtr

from pecvel.catalogs.schema import DIMENSION, column, directions, variable
from pecvel.core.checks import Array
from pecvel.cosmology.distances import cosmological_cz
from pecvel.cosmology.frames import even_directions
from pecvel.errors import InputError
from pecvel.indicators.lognormal import LN_PER_MAG, corrected_distance, gaussian
from pecvel.mesh.grid import Real
from pecvel.mocks.observer import Sightings, SurveyCuts, with_truth
from pecvel.mocks.particles import draw_tracers

_PER_CELL, _NEIGHBOURS = 25, 400
"""The objects in an average cell of the sky, and those around it that give its depth."""
_BLUR = 0.2
"""In ln r: enough to erase the real clusters and voids along a line of sight."""
_NEAREST, _OVERSHOOT = 3.0, 20.0
"""[Mpc/h]: the least s that is a distance, and how far beyond the last s an object may be."""
_MESH = 64
_FEWEST = 300


class CopiedSelection:
    """The smooth number density [(h/Mpc)³] of a prepared catalogue, by cell of the sky and `r`."""

    def __init__(self, catalog: xr.Dataset) -> None:
        if (count := catalog.sizes[DIMENSION]) < _FEWEST:
            raise InputError(
                f"{count} objects are too few to copy (it takes {_FEWEST}); set mocks: false"
            )
        self.catalog, direction = catalog, directions(catalog)
        self._s = np.maximum(column(catalog, "redshift_distance"), _NEAREST)
        centres = even_directions(int(np.clip(len(self._s) // _PER_CELL, 12, 3000)))
        self._cells = KDTree(centres)
        near = KDTree(direction).query(centres, min(_NEIGHBOURS, len(self._s)))[1]
        self._near = np.take_along_axis(near, np.argsort(self._s[near]), axis=1)
        edge = self._s.max()
        self.r = np.geomspace(_NEAREST / 3, edge + _OVERSHOOT, 200)
        counts = np.bincount(self.cell(direction), minlength=len(centres))
        # Each object's kernel holds one whole object inside the survey's edge.
        inside = ndtr(np.log(edge / self._s) / _BLUR)
        profiles = [
            gaussian(np.log(self.r[:, None] / self._s[rows]), _BLUR) @ (1 / inside[rows])
            for rows in self._near
        ]
        shell = 4 * np.pi / len(centres) * self.r**3
        self.density = counts[:, None] * np.array(profiles) / near.shape[1] / shell

    def cell(self, direction: Array) -> NDArray[np.intp]:
        """The cell of the sky that holds each unit vector."""
        return self._cells.query(direction)[1]

    def __call__(self, offset: Array) -> Array:
        """The density at points of shape (n, 3) [Mpc/h]."""
        r = np.linalg.norm(offset, axis=1)
        step = np.rint(np.interp(r, self.r, np.arange(len(self.r)))).astype(int)
        return self.density[self.cell(offset / r[:, None]), step]

    def envelope(self, observer: Array, box: float) -> Real:
        """An upper limit to the density around each node of a periodic mesh."""
        gap = (np.arange(_MESH) * box / _MESH - observer[:, None] + box / 2) % box - box / 2
        r = np.sqrt(sum(np.ix_(*gap**2))) - box / _MESH
        highest = np.maximum.accumulate(self.density.max(axis=0)[::-1])[::-1]
        return highest[np.clip(np.searchsorted(self.r, r) - 1, 0, None)].astype(np.float32)

    def donors(self, direction: Array, r: Array, rng: np.random.Generator) -> NDArray[np.intp]:
        """For each place, the row of a real object in a like direction and at a like distance."""
        cell, rank = self.cell(direction), np.zeros(len(r), int)
        members = np.split(np.argsort(cell), np.cumsum(np.bincount(cell))[:-1])
        for near, rows in zip(self._near, members, strict=False):
            rank[rows] = np.searchsorted(self._s[near], r[rows])
        rank += rng.integers(-3, 3, len(r))
        return self._near[cell, np.clip(rank, 0, self._near.shape[1] - 1)]


def _with_errors(
    exact: xr.Dataset, selection: CopiedSelection, rng: np.random.Generator
) -> xr.Dataset:
    rows = selection.donors(directions(exact), column(exact, "true_distance"), rng)
    donors = selection.catalog.isel({DIMENSION: rows})
    sigma = column(donors, "sigma_ln")
    error = rng.normal(0, sigma)
    distance = column(exact, "distance") * np.exp(error)
    found = {
        "distance": distance,
        "corrected_distance": corrected_distance(distance, sigma),
        "sigma_ln": sigma,
        "mu": column(exact, "mu") + error / LN_PER_MAG,
        "mu_err": sigma / LN_PER_MAG,
    }
    if "survey" in donors:
        found["survey"] = donors["survey"].values
    return exact.assign({name: variable(name, values) for name, values in found.items()})


def _share_seen(selection: CopiedSelection, box: float, particles: int) -> Array:
    """The share of the particles that host an object at each `selection.r`, over the whole sky."""
    wanted = selection.density * box**3 / particles
    share, volume = np.minimum(wanted, 1).mean(axis=0), selection.r**3
    if share @ volume < 0.8 * wanted.mean(axis=0) @ volume:
        raise InputError("the simulation has too few particles to copy this catalogue; use more")
    return share


def replica(
    selection: CopiedSelection,
    snapshot: xr.Dataset,
    observer: Array,
    sigma_v: float,
    h: float,
    rng: np.random.Generator,
) -> xr.Dataset:
    """The mock of an `observer` [Mpc/h], with a random motion `sigma_v` [km/s] added.

    Its distances are those of an inverse relation. In a box too small for the catalogue it ends at
    a lower `cz_max`.
    """
    box, omega_m = float(snapshot.attrs["box"]), float(snapshot.attrs["omega_m"])
    share = _share_seen(selection, box, snapshot.sizes["particle"])
    particles, depth = snapshot.sizes["particle"] / box**3, min(selection.r[-1], box / 2)
    # Thinning in two steps keeps most of a large snapshot out of memory.
    first = np.minimum(selection.envelope(observer, box) / np.float32(particles), 1)
    tracers = draw_tracers(snapshot, observer, depth, first, rng)
    node = np.rint((tracers["offset"] + observer).T * (_MESH / box)).astype(int) % _MESH
    keep = rng.random(node.shape[1]) * first[tuple(node)] < selection(tracers["offset"]) / particles
    tracers = {name: values[keep] for name, values in tracers.items()}
    cz_max = float(cosmological_cz(depth - _OVERSHOOT, omega_m))
    cuts = SurveyCuts(selection.catalog.attrs["cz_min"], cz_max, 0, 90)
    sightings = Sightings(tracers, rng.normal(0, sigma_v, keep.sum()), omega_m, h)
    rows = sightings.within(cuts)
    r = sightings.luminosity_distance[rows]
    perfect = {"distance": r, "corrected_distance": r, "sigma_ln": np.ones(len(r))}
    catalog = _with_errors(sightings.catalog(rows, perfect, cuts), selection, rng)
    return with_truth(catalog.assign_attrs(relation="inverse"), observer, selection.r, share, 1.0)
