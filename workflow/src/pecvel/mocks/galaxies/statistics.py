"""Counts, clustering and groups of an all-sky K-band redshift survey, whether real or mock."""

from functools import cached_property
from itertools import pairwise

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.spatial import KDTree
from scipy.stats import binned_statistic, qmc

from pecvel.catalogs.groups import find_groups, group_sizes
from pecvel.catalogs.schema import column, directions
from pecvel.core.checks import Array
from pecvel.core.streams import stream
from pecvel.cosmology.distances import comoving_distance, cosmological_cz
from pecvel.cosmology.frames import unit_vectors
from pecvel.errors import InputError
from pecvel.mocks.galaxies.magnitudes import dimming

NEAREST = 15.0
"""[Mpc/h]. Nearer than this, a redshift says little of a galaxy's luminosity."""
SEPARATIONS = np.geomspace(2, 30, 8)
"""Edges of the correlation functions' bins [Mpc/h]."""
SAMPLES = {"faint": (-23.5, -22.5), "middle": (-24.25, -23.5), "bright": (-np.inf, -24.25)}
"""The M − 5 log h of each volume-limited sample."""
RICHNESS = np.array([1, 2, 3, 5, 9, 17, 33])
"""The fewest members of each class of groups."""
_SHELLS = 11
_PROBES, _RANDOMS = 32, 2**14
_FEWEST = 30


def _ball(unit: Array, inner: float, outer: float, height: Array) -> Array:
    """Points of a shell that are uniform if `unit` is, in a square, and sin b is the `height`."""
    radius = np.cbrt(inner**3 + unit[:, 0] * (outer**3 - inner**3))
    return radius[:, None] * unit_vectors(360 * unit[:, 1], np.degrees(np.arcsin(height)))


def _even_points(count: int) -> Array:
    return qmc.Sobol(3, rng=stream(0, "survey volume")).random(count)


class Volume:
    """The space from `NEAREST` to `depth` [Mpc/h], more than `latitude_min` off the plane."""

    def __init__(self, depth: float, latitude_min: float) -> None:
        self.depth, self._sine = depth, np.sin(np.radians(latitude_min))
        self.size = 4 * np.pi / 3 * (depth**3 - NEAREST**3) * (1 - self._sine)
        unit = _even_points(_PROBES)
        edges = pairwise(SEPARATIONS)
        self._probes = np.concatenate([_ball(unit, *e, 2 * unit[:, 2] - 1) for e in edges])

    def _inside(self, squared: Array, z: Array) -> NDArray[np.bool_]:
        return (squared > NEAREST**2) & (squared < self.depth**2) & (z**2 > self._sine**2 * squared)

    def _exposure(self, points: Array) -> Array:
        """The mean share of each bin's shell around the `points` that lies inside."""
        probes = self._probes
        squared = (points**2).sum(1)[:, None] + 2 * points @ probes.T + (probes**2).sum(1)
        inside = self._inside(squared, points[:, 2:] + probes[:, 2])
        return inside.mean(axis=0).reshape(-1, _PROBES).mean(axis=1)

    @cached_property
    def _random_exposure(self) -> Array:
        unit = _even_points(_RANDOMS)
        side = 2 * unit[:, 2] - 1
        height = np.sign(side) * self._sine + side * (1 - self._sine)
        return self._exposure(_ball(unit, NEAREST, self.depth, height))

    def correlation(self, points: Array) -> Array:
        """ξ of those `points` [Mpc/h] that lie inside, in the bins of `SEPARATIONS`.

        It is Landy and Szalay's estimator, with integrals in place of pairs with random points.
        """
        points = points[self._inside((points**2).sum(1), points[:, 2])]
        if (number := len(points)) < _FEWEST:
            raise InputError(
                f"only {number} galaxies of one luminosity lie within {self.depth:.0f} Mpc/h; "
                "the comparison needs an all-sky survey with K magnitudes, such as 2MRS"
            )
        tree = KDTree(points)
        pairs = tree.count_neighbors(tree, SEPARATIONS, cumulative=False)[1:]
        unclustered = number * (number - 1) * 4 * np.pi / 3 * np.diff(SEPARATIONS**3) / self.size
        return (pairs / unclustered - 2 * self._exposure(points)) / self._random_exposure + 1


class Yardstick:
    """Cuts any survey to `mag_limit`, `latitude_min` [degrees] and `cz_max`, and measures it.

    Distances and absolute magnitudes come from redshifts, and groups from `find_groups`.
    """

    def __init__(
        self, omega_m: float, mag_limit: float, latitude_min: float, cz_max: float
    ) -> None:
        depth = float(comoving_distance(cz_max, omega_m))
        if depth < 3 * NEAREST:
            raise InputError(f"a survey only {depth:g} Mpc/h deep is too shallow; enlarge the box")
        self.omega_m, self.mag_limit, self.depth = omega_m, mag_limit, depth
        self._latitude_min = latitude_min
        self.shells = cosmological_cz(np.linspace(NEAREST, depth, _SHELLS + 1), omega_m)
        self.volumes = {
            name: Volume(min(depth, self._reach(faintest)), latitude_min)
            for name, (_, faintest) in SAMPLES.items()
        }

    def _reach(self, absolute_mag: float) -> float:
        """The distance [Mpc/h] to which such a galaxy is seen."""
        return brentq(lambda r: absolute_mag + dimming(r, self.omega_m) - self.mag_limit, 1, 3000)

    def measure(self, survey: xr.Dataset) -> dict[str, Array]:
        """Each statistic of a survey with positions, `cz_cmb` and `mag`; NaN in an empty bin."""
        cz, mag = column(survey, "cz_cmb"), column(survey, "mag")
        keep = (abs(column(survey, "glat")) > self._latitude_min) & (mag < self.mag_limit)
        keep &= (cz > self.shells[0]) & (cz < self.shells[-1])
        survey, cz, mag = survey.isel(galaxy=keep), cz[keep], mag[keep]
        s = comoving_distance(cz, self.omega_m)
        absolute, points = mag - dimming(s, self.omega_m), s[:, None] * directions(survey)
        found = {
            f"xi_{name}": self.volumes[name].correlation(
                points[(low < absolute) & (absolute < top)]
            )
            for name, (low, top) in SAMPLES.items()
        }
        found["counts"] = np.histogram(cz, self.shells)[0].astype(float)
        found["bright_share"] = _means(cz, mag < self.mag_limit - 1, self.shells)
        return found | _groups(cz, find_groups(survey, self.omega_m))


def _means(x: np.ndarray, values: np.ndarray, edges: Array) -> Array:
    return binned_statistic(x, values.astype(float), bins=edges).statistic


def _groups(cz: Array, group: NDArray[np.int64]) -> dict[str, Array]:
    richness, dispersion = group_sizes(cz, group)
    edges = np.append(RICHNESS, len(cz) + RICHNESS[-1])
    members = np.histogram(richness, edges, weights=richness)[0]
    members[0] = np.sum(group == 0)
    return {"membership": members / len(cz), "dispersion": _means(richness, dispersion, edges[1:])}
