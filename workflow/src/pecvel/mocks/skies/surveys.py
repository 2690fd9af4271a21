"""All the surveys that one observer makes of the galaxies in halos."""

from collections.abc import Iterable, Iterator

import numpy as np
import xarray as xr

from pecvel.catalogs.groups import with_groups
from pecvel.catalogs.merging import group_redshift
from pecvel.catalogs.schema import DIMENSION, variable
from pecvel.core.checks import Array, Index
from pecvel.core.sources import code_hash
from pecvel.core.storage import described, provenance
from pecvel.core.units import LIGHT
from pecvel.cosmology.distances import cosmological_cz
from pecvel.mocks.galaxies.hosts import Draws
from pecvel.mocks.galaxies.magnitudes import Abundances, apparent_mag
from pecvel.mocks.galaxies.population import Population
from pecvel.mocks.observer import (
    NORTH_POLE,
    Sightings,
    SurveyCuts,
    farthest_cz,
    observer_position,
    with_truth,
)
from pecvel.mocks.skies.distances import flaw_offsets, measure, observing_chance
from pecvel.mocks.skies.settings import GalaxySurvey, SkySettings

_CAP = 40.0
"""The Galactic latitude [degrees] above which the north is deep too, roughly as SDSS makes it."""
_TRUTH = ("absolute_mag", "early", "satellite", "halo", "halo_mass")
_STEP = 0.1
"""[mag]"""


class Sky:
    """The `galaxies` around an observer at `position` [Mpc/h], for the surveys of `settings`."""

    def __init__(
        self, settings: SkySettings, galaxies: Population, position: Array, h: float, seed: int
    ) -> None:
        self._settings, self._position, self._draws = settings, position, Draws(seed)
        self._depth, self._omega_m = galaxies.box / 2, galaxies.omega_m
        faintest = max(survey.mag_limit for survey in settings.surveys.values())
        self._galaxies = galaxies.seen_from(position, faintest, self._depth)
        self._absolute = self._galaxies["absolute_mag"].values
        tracers = {name: self._galaxies[name].values for name in ("id", "offset", "velocity")}
        self._seen = Sightings(tracers, 0.0, self._omega_m, h)
        self._made: dict[str, xr.Dataset] = {}

    def __getitem__(self, name: str) -> xr.Dataset:
        """The catalogue of one survey, in order of id, with its truth."""
        if name not in self._made:
            self._made[name] = self._observe(self._settings.surveys[name])
        return self._made[name]

    def _observe(self, survey: GalaxySurvey) -> xr.Dataset:
        seen, kind = self._seen, survey.indicator
        cz_max = min(survey.cz_max or np.inf, farthest_cz(2 * self._depth, self._omega_m))
        cuts = SurveyCuts(-np.inf, cz_max, survey.latitude_min, survey.declination_max)
        chance = observing_chance(survey, self._galaxies)
        mag = _apparent(survey, self._absolute, seen.luminosity_distance, seen.cz)
        rows = seen.within(cuts)
        rows = rows[self._draws.uniform(f"{kind} observed", seen.id[rows]) < chance[rows]]
        rows = rows[mag[rows] < _limit(survey, seen.direction[rows])]
        if kind == "none":
            catalog = with_groups(seen.catalog(rows, {"mag": mag[rows]}, cuts), self._omega_m)
        else:
            catalog = self._with_distances(survey, rows, cuts)
        bright = mag < survey.mag_limit
        selection = self._selection(survey, self._absolute[bright], chance[bright])
        return with_truth(catalog.assign(self._truth(rows)), self._position, *selection)

    def _with_distances(self, survey: GalaxySurvey, rows: Index, cuts: SurveyCuts) -> xr.Dataset:
        seen, draws = self._seen, self._draws
        flaw, outlier = flaw_offsets(survey.flaws, survey.indicator, seen, rows, draws)
        measured = measure(survey, seen, rows, self._absolute[rows], flaw, draws)
        catalog = seen.catalog(rows, measured, cuts).assign(
            true_flaw=described(DIMENSION, flaw, "mag", "what the flaws add to the modulus"),
            true_outlier=described(DIMENSION, outlier, "1", "whether the modulus is an outlier"),
        )
        if survey.grouped_by:
            catalog = _grouped_as(catalog, self[survey.grouped_by])
        return catalog.assign_attrs(relation="inverse")

    def _truth(self, rows: Index) -> dict[str, xr.Variable]:
        own = self._galaxies.isel({DIMENSION: rows})
        radial = np.sum(own["halo_velocity"].values * self._seen.direction[rows], axis=1)
        meaning = "line-of-sight velocity without the motion inside the halo"
        known = {f"true_{name}": own[name].variable for name in _TRUTH}
        return known | {"true_halo_velocity": described(DIMENSION, radial, "km/s", meaning)}

    def _selection(
        self, survey: GalaxySurvey, absolute: Array, chance: Array
    ) -> tuple[Array, Array]:
        """Radii [Mpc/h], and the share of all galaxies that is seen there at the faintest limit.

        The mean `chance` at each `absolute` magnitude is that of the galaxies which are given.
        """
        s = self._settings.galaxies
        edges = np.arange(s.faint_limit, s.m_star - 8, -_STEP)[::-1]
        number = np.diff(Abundances(s).of(edges))
        steps, which = np.unique(np.rint(absolute / _STEP), return_inverse=True)
        mean = np.bincount(which, chance) / np.bincount(which)
        taken = np.cumsum(number * np.interp(edges[1:] - _STEP / 2, steps * _STEP, mean))
        r = np.linspace(0, self._depth, 201)[1:]
        cz = cosmological_cz(r, self._omega_m)
        faintest = survey.mag_limit - _apparent(survey, 0.0, r * (1 + cz / LIGHT), cz)
        return r, np.interp(faintest, edges[1:], taken / number.sum())


def _apparent(survey: GalaxySurvey, absolute: Array | float, distance: Array, cz: Array) -> Array:
    """The magnitude that is cut, which a distance survey first corrects to the rest frame."""
    return apparent_mag(absolute, distance, cz if survey.indicator == "none" else 0)


def _limit(survey: GalaxySurvey, direction: Array) -> Array:
    """The magnitude limit along each unit vector."""
    deep = (direction @ NORTH_POLE < 0) | (direction[:, 2] > np.sin(np.radians(_CAP)))
    return np.where(deep, survey.mag_limit, survey.shallow_limit or survey.mag_limit)


def _grouped_as(catalog: xr.Dataset, redshifts: xr.Dataset) -> xr.Dataset:
    """The catalogue with the `group` and `group_cz_cmb` that each id has among the `redshifts`."""
    ids = catalog["id"].values, redshifts["id"].values
    _, ours, theirs = np.intersect1d(*ids, assume_unique=True, return_indices=True)
    group, cz = np.zeros(len(ids[0]), np.int64), catalog["cz_cmb"].values.copy()
    group[ours], cz[ours] = redshifts["group"].values[theirs], group_redshift(redshifts)[theirs]
    return catalog.assign(group=variable("group", group), group_cz_cmb=variable("group_cz_cmb", cz))


def observe_box(
    settings: SkySettings,
    halos: xr.Dataset,
    *,
    seed: int,
    h: float,
    observers: Iterable[int],
    names: Iterable[str] | None = None,
    role: str = "",
) -> Iterator[xr.Dataset]:
    """For each of the `observers` in turn, the surveys with these `names`, or all of them.

    Each has the attributes `survey`, `observer`, `box` and `box_seed`, and any `role` of its box.
    """
    galaxies = Population(halos, settings.galaxies, seed)
    names = list(names or settings.surveys)
    known = {"box": galaxies.box, "box_seed": seed} | ({"role": role} if role else {})
    for observer in observers:
        sky = Sky(settings, galaxies, observer_position(observer, galaxies.box, seed), h, seed)
        for name in names:
            own = {"seed": seed, "h": h, "observer": observer, "survey": name}
            stamp = provenance({"sky": settings.only(name).model_dump() | own}, [halos])
            yield sky[name].assign_attrs(
                known | stamp, survey=name, observer=observer, code_hash=code_hash(__name__)
            )
