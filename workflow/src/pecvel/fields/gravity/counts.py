"""A flux-limited redshift survey as counts in cells, beside those of a uniform universe."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from pecvel.catalogs.dropped import drop, dropped_rows
from pecvel.catalogs.groups import with_groups
from pecvel.catalogs.merging import group_redshift, identify
from pecvel.catalogs.schema import column, directions, heliocentric_stretch
from pecvel.core.checks import Array
from pecvel.core.units import LIGHT
from pecvel.cosmology.distances import comoving_distance, cosmological_cz
from pecvel.cosmology.frames import even_directions, sky_angles
from pecvel.errors import InputError
from pecvel.fields.gravity.cells import SkyCells
from pecvel.fields.gravity.footprint import FEWEST_GALAXIES, SkyFootprint, find_footprint
from pecvel.fields.gravity.healpix import SkyMap, pixel_of
from pecvel.fields.radial import smooth_selection
from pecvel.indicators.lognormal import LN_PER_MAG

SHALLOWEST = 60.0
"""[Mpc/h]. A smaller volume has no linear scales from which to measure the clustering."""
_TYPICAL_POWER = 5000.0
"""[(Mpc/h)³], in the weights of Feldman, Kaiser & Peacock."""
_RAYS = 150_000
"""Directions along which the cells are sampled: about 40 to the narrowest, at the default size."""
_BRIGHTEST = 100.0
"""Times the median luminosity. Beyond it, a magnitude or a redshift is wrong, or marks a gap."""
_SLIVER = 0.1
"""A cell with less of its volume observed is left out."""
_MOST_NAMED = 3

Density = Callable[[Array, Array | float], Array]
"""Galaxies [(h/Mpc)³] at a distance [Mpc/h], in complete sky of a given `dimming`."""


@dataclass(frozen=True)
class View:
    """What a survey sees of each cell.

    That is a `volume` [(Mpc/h)³], in which a uniform universe has `expected` galaxies, centred on
    `direction`. Both are 0 in a hidden cell. `dimming` is 1 at the survey's faintest limit, and
    elsewhere the factor in distance that would lose as many galaxies as the brighter limit does.
    """

    volume: Array
    expected: Array
    direction: Array
    dimming: Array


@dataclass(frozen=True)
class Counts:
    """The `cells`, the `view` of them through the `footprint`, and the galaxies' `mean_density`.

    Each galaxy has its `cell`, redshift-space `position` [Mpc/h], relative `luminosity`, and the
    number of its `group`, which a lone galaxy has to itself. `left_out` counts the others, by
    reason, and `survey` is the whole table with its groups.
    """

    cells: SkyCells
    footprint: SkyFootprint
    view: View
    mean_density: Density
    cell: NDArray[np.intp]
    position: Array
    luminosity: Array
    group: NDArray[np.intp]
    left_out: dict[str, int]
    survey: xr.Dataset

    @property
    def observed(self) -> NDArray[np.bool_]:
        """Which cells hold data."""
        return self.view.volume > 0

    @property
    def number(self) -> Array:
        """Galaxies in each cell."""
        return np.bincount(self.cell, minlength=len(self.cells)).astype(float)

    @property
    def weight(self) -> Array:
        """The weight of a galaxy in each cell that best measures large-scale power."""
        return _weight(self.view)


def _weight(view: View) -> Array:
    return 1 / (1 + _TYPICAL_POWER * view.expected / np.maximum(view.volume, 1e-9))


def count_survey(
    survey: xr.Dataset,
    omega_m: float,
    radius: float,
    width: float,
    mag_limit: float | None = None,
    mask: SkyMap | None = None,
    depth: SkyMap | None = None,
) -> Counts:
    """The galaxies within `radius`, or the survey's own depth, in cells of `width` [Mpc/h].

    Members of a group take its redshift, and groups are found if the survey states none. The last
    three arguments go to `find_footprint`.
    """
    if "mag" not in survey:
        raise InputError("the redshift survey has no magnitudes; name them with mag=NAME")
    toward, mag = directions(survey), column(survey, "mag")
    footprint, covered = find_footprint(toward, mag, mag_limit, mask, depth)
    cz = group_redshift(survey := with_groups(survey, omega_m))
    limit, s = footprint.limit[pixel_of(toward)], comoving_distance(cz, omega_m)
    distance = s * heliocentric_stretch(survey)
    luminosity = distance**2 * 10 ** (-0.4 * mag.clip(-100, 100))
    complete = covered & (mag <= limit) & (cz > 0)
    absurd = luminosity > _BRIGHTEST * np.median(luminosity[covered & (mag <= limit)])
    complete &= ~absurd
    cells = SkyCells(width, _reach(s[complete], radius), footprint.latitude)

    near = complete & (s < cells.edges[-1])
    shape = _selection(
        distance[near], (mag - limit)[near], _dimming(footprint, limit[near]), omega_m
    )
    view = _view(cells, footprint, shape)
    cell = cells.locate(column(survey, "glon"), column(survey, "glat"), s)
    used = complete & (cell >= 0) & (view.volume[cell] > 0)
    tilt = _tilt(cells, view, cell[used])
    span = f"{cells.edges[0]:.0f} to {cells.edges[-1]:.0f} Mpc/h"
    reasons = {
        "fainter than the limit": covered & (mag > limit),
        f"not within {span}": covered & (cell < 0),
        "implausibly luminous": covered & absurd,
        "outside the footprint": ~used,
    }
    return Counts(
        cells,
        footprint,
        replace(view, expected=view.expected * tilt(cells.distance)),
        lambda r, dimming: shape(r, dimming) * tilt(r),
        cell[used],
        (toward * s[:, None])[used],
        luminosity[used] / luminosity[used].mean(),
        np.unique(identify(survey)[1][used], return_inverse=True)[1],
        dropped_rows(drop(survey.drop_attrs(), reasons)),
        survey,
    )


def _reach(s: Array, radius: float) -> float:
    """The distance [Mpc/h] to which galaxies at `s` can map gravity, which is `radius` at most."""
    if np.sum(s < radius) < FEWEST_GALAXIES:
        raise InputError(
            f"the redshift survey has {np.sum(s < radius)} galaxies within {radius:g} Mpc/h, too "
            f"few to map gravity (it takes {FEWEST_GALAXIES})"
        )
    radius = min(radius, float(np.quantile(s, 0.99)))
    if radius < SHALLOWEST:
        raise InputError(f"the redshift survey must reach {SHALLOWEST:g} Mpc/h, not {radius:.0f}")
    return radius


def _dimming(footprint: SkyFootprint, limit: Array) -> Array:
    return np.exp(LN_PER_MAG * (footprint.deepest - limit))


def _selection(distance: Array, past_limit: Array, dimming: Array, omega_m: float) -> Density:
    """The density up to a constant, from luminosity distances and magnitudes less their limits.

    A brighter limit acts as a greater distance, so one selection function serves all the sky.
    """
    seen = smooth_selection(distance * dimming, past_limit, 0.0, distance.max() * dimming.max())
    return lambda r, dimmed: seen(dimmed * r * (1 + cosmological_cz(r, omega_m) / LIGHT))


def _view(cells: SkyCells, footprint: SkyFootprint, density: Density) -> View:
    """Averages over the rays that cross each cell."""
    rays = even_directions(_RAYS)
    angles, pixel = sky_angles(rays), pixel_of(rays)
    completeness = footprint.completeness[pixel]
    dimming = np.nan_to_num(_dimming(footprint, footprint.limit[pixel]), nan=1.0)
    dimmings, which = np.unique(dimming, return_inverse=True)
    sums = np.zeros((7, len(cells) + 1))
    for r in cells.radii:
        # The rays in the hidden plane gather in a first column, which is dropped.
        cell = cells.locate(*angles, np.full(_RAYS, r)) + 1
        seen = completeness * density(r, dimmings)[which]
        terms = (None, completeness > 0, seen, seen * dimming, *(seen * rays.T))
        sums += [np.bincount(cell, term, len(cells) + 1) for term in terms]
    crossing, open_sky, seen, dimmed = sums[:4, 1:]
    kept = open_sky > _SLIVER * crossing
    per_ray = kept * cells.volume / np.maximum(crossing, 1)
    centre = np.where(kept[:, None], sums[4:, 1:].T, cells.direction)
    return View(
        per_ray * open_sky,
        per_ray * seen,
        centre / np.linalg.norm(centre, axis=1, keepdims=True),
        np.divide(dimmed, seen, out=np.ones(len(cells)), where=kept),
    )


def _tilt(cells: SkyCells, view: View, cell: NDArray[np.intp]) -> Callable[[Array], Array]:
    """n̄ exp(c r), which turns the selection function into the galaxies' mean density.

    The tilt takes up the K correction and evolution, which F/T ignores.
    """
    number, level = np.bincount(cell, minlength=len(cells)), len(cell) / view.expected.sum()
    weight = _weight(replace(view, expected=level * view.expected))
    basis, terms = np.vander(cells.distance / cells.radii[-1], 2), np.array([0, np.log(level)])
    for _ in range(30):
        expected = view.expected * np.exp(basis @ terms)
        curvature = basis.T * weight * expected @ basis
        step = np.linalg.lstsq(curvature, basis.T @ (weight * (number - expected)))[0]
        terms += step.clip(-2, 2)
        if abs(step).max() < 1e-8:
            return lambda at: np.exp(np.polyval(terms, at / cells.radii[-1]))
    raise InputError(
        "the fit of the redshift survey's mean density did not converge; check its columns"
    )


def coverage_verdict(counts: Counts) -> str:
    """Two sentences: the sky and limits of the survey, and the galaxies that were left out."""
    footprint = counts.footprint
    seen = footprint.coverage > 0
    limits, which = np.unique(footprint.limit[seen].round(2), return_inverse=True)
    shares = np.bincount(which, footprint.coverage[seen]) / len(seen)
    if len(limits) == 1:
        depth = f"to magnitude {limits[0]:.2f}"
    elif len(limits) <= _MOST_NAMED:
        parts = [f"{_percent(s)} to magnitude {m:.2f}" for m, s in zip(limits, shares, strict=True)]
        depth = f"{', '.join(parts[:-1])} and {parts[-1]}"
    else:
        depth = f"to magnitudes from {limits[0]:.2f} to {limits[-1]:.2f}"
    masked = " (weighted by its mask)" if footprint.completeness[seen].min() < 1 else ""
    reasons = ", ".join(f"{count:,} {why}" for why, count in counts.left_out.items() if count)
    used, lost = len(counts.cell), sum(counts.left_out.values())
    left_out = f"{lost:,} were left out: {reasons}" if lost else "none was left out"
    return (
        f"The redshift survey covers {_percent(shares.sum())} of the sky{masked}, {depth}. "
        f"Of its {used + lost:,} galaxies, {left_out}."
    )


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%"
