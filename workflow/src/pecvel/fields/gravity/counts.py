"""A flux-limited redshift survey as counts in cells, beside those of a uniform universe."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from pecvel.catalogs.merging import identify
from pecvel.catalogs.schema import column, directions
from pecvel.cosmology.distances import comoving_distance, cosmological_cz
from pecvel.errors import InputError
from pecvel.fields.gravity.cells import Cells
from pecvel.indicators.checks import Array
from pecvel.indicators.smooth_selection import smooth_selection
from pecvel.units import LIGHT

FEWEST_GALAXIES = 2000
SHALLOWEST = 60.0
"""[Mpc/h]. A smaller volume has no linear scales from which to measure the clustering."""
_BULGE = 30.0
"""Within this longitude [degrees] of the Galactic centre, the hidden band may be wider."""
_TYPICAL_POWER = 5000.0
"""[(Mpc/h)³], in the weights of Feldman, Kaiser & Peacock."""


@dataclass(frozen=True)
class Counts:
    """Which `cells` are `observed`, and the `mean_density` [(h/Mpc)³] of galaxies at a distance.

    Each galaxy has its `cell`, redshift-space `position` [Mpc/h] and relative `luminosity`.
    """

    cells: Cells
    observed: NDArray[np.bool_]
    mean_density: Callable[[Array], Array]
    cell: NDArray[np.intp]
    position: Array
    luminosity: Array

    @property
    def number(self) -> Array:
        """Galaxies in each cell."""
        return np.bincount(self.cell, minlength=len(self.cells)).astype(float)

    @property
    def expected(self) -> Array:
        """Galaxies in each cell of a uniform universe; 0 where it is hidden."""
        return self.observed * self.cells.volume * self.mean_density(self.cells.distance)

    @property
    def weight(self) -> Array:
        """The weight of a galaxy in each cell that best measures large-scale power."""
        return 1 / (1 + _TYPICAL_POWER * self.mean_density(self.cells.distance))


def sharp_limit(mag: Array, given: float | None) -> float:
    """The magnitude limit: `given`, or else the faintest, provided that the counts end abruptly."""
    limit = float(mag.max()) if given is None else given
    kept = mag[mag <= limit]
    # Complete counts put a quarter of a sample in its last quarter magnitude.
    if np.sum(kept > limit - 0.25) < max(0.05 * len(kept), 1):
        raise InputError(
            f"the catalogue is not complete to magnitude {limit:.2f}, since its counts do not end "
            "abruptly there; give --mag-limit, to which it is complete"
        )
    return limit


def _complete(survey: xr.Dataset, mag_limit: float | None) -> tuple[xr.Dataset, Array, float]:
    """The receding galaxies within the magnitude limit, their groups' cz [km/s], and the limit."""
    if "mag" not in survey:
        raise InputError("the redshift survey has no magnitudes; name them with mag=NAME")
    group, cz = identify(survey)[1], column(survey, "cz_cmb")
    cz = (np.bincount(group, cz) / np.bincount(group))[group]
    mag_limit = sharp_limit(column(survey, "mag"), mag_limit)
    keep = (column(survey, "mag") <= mag_limit) & (cz > 0)
    return survey.isel(galaxy=keep), cz[keep], mag_limit


def count_survey(
    survey: xr.Dataset, omega_m: float, radius: float, width: float, mag_limit: float | None = None
) -> Counts:
    """The galaxies within `radius`, or the survey's own depth, in cells of `width` [Mpc/h].

    Members of a group take its mean redshift. The hidden Galactic plane is read off the catalogue.
    """
    survey, cz, mag_limit = _complete(survey, mag_limit)
    s, mag = comoving_distance(cz, omega_m), column(survey, "mag")
    if np.sum(s < radius) < FEWEST_GALAXIES:
        raise InputError(
            f"the redshift survey has {np.sum(s < radius)} galaxies within {radius:g} Mpc/h, too "
            f"few to map gravity (it takes {FEWEST_GALAXIES})"
        )
    radius = min(radius, float(np.quantile(s, 0.99)))
    if radius < SHALLOWEST:
        raise InputError(f"the redshift survey must reach {SHALLOWEST:g} Mpc/h, not {radius:.0f}")
    glon, glat = column(survey, "glon"), column(survey, "glat")
    cells = Cells(width, radius, float(abs(glat).min()))
    _check_sky(glon, glat)
    observed = _outside_bulge(cells, glon, glat)
    cell = cells.locate(glon, glat, s)
    used = (cell >= 0) & observed[cell]

    distance = s * (1 + cz / LIGHT)
    selection = smooth_selection(distance[s < radius], mag[s < radius], mag_limit)
    density = _mean_density(
        lambda r: selection(r * (1 + cosmological_cz(r, omega_m) / LIGHT)),
        cells,
        observed,
        cell[used],
    )
    luminosity = (distance**2 * 10 ** (-0.4 * mag))[used]
    position = (directions(survey) * s[:, None])[used]
    return Counts(cells, observed, density, cell[used], position, luminosity / luminosity.mean())


def _from_centre(glon: Array) -> Array:
    return abs((glon + 180) % 360 - 180)


def _outside_bulge(cells: Cells, glon: Array, glat: Array) -> NDArray[np.bool_]:
    """False for cells that touch the bulge, if it hides more than the rest of the plane."""
    central = abs(glat[_from_centre(glon) < _BULGE])
    edge = central.min()
    # By chance alone, a few galaxies' worth of latitude is empty.
    if np.sum(abs(glat) < edge) * len(central) / len(glat) < 10:
        return np.ones(len(cells), bool)
    half = cells.angle / 2
    return (_from_centre(cells.glon) - half > _BULGE) | (abs(cells.glat) - half >= edge)


def _check_sky(glon: Array, glat: Array) -> None:
    """Sky that was never observed would pass for a void."""
    lowest, sectors = np.sin(np.radians(abs(glat).min())), 10 if len(glon) > 10_000 else 4
    height = np.sign(glat) * (abs(np.sin(np.radians(glat))) - lowest) / (1 - lowest)
    number = np.histogram2d(glon % 360, height, sectors, [[0, 360], [-1, 1]])[0]
    if number.min() < 0.1 * number.mean() or _from_centre(glon).min() >= _BULGE:
        raise InputError(
            "the redshift survey leaves part of the sky empty, beyond a band along the Galactic "
            "plane; it must cover the rest, or else give your own density grid"
        )


def _mean_density(
    selection: Callable[[Array], Array],
    cells: Cells,
    observed: NDArray[np.bool_],
    cell: NDArray[np.intp],
) -> Callable[[Array], Array]:
    """n̄ S(r) exp(c r): the tilt takes up the K correction and evolution, which F/T ignores."""
    r = cells.radii
    volume = np.bincount(cells.shell, observed * cells.volume)
    number, shape = np.bincount(cells.shell[cell], minlength=len(r)), np.asarray(selection(r))
    weight = 1 / (1 + _TYPICAL_POWER * shape * number.sum() / (shape @ volume))
    basis, terms = np.vander(r / r[-1], 2), np.array([0, np.log(number.sum() / (shape @ volume))])
    for _ in range(20):
        expected = volume * shape * np.exp(basis @ terms)
        curvature = basis.T * weight * expected @ basis
        terms += np.linalg.solve(curvature, basis.T @ (weight * (number - expected)))
    return lambda at: selection(at) * np.exp(np.polyval(terms, at / r[-1]))
