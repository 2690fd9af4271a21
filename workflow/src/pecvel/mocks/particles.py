"""Mock surveys whose galaxies are a snapshot's particles, drawn at random."""

from collections.abc import Callable

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from scipy.ndimage import map_coordinates

from pecvel.catalogs.observables import Columns, DistanceSurvey
from pecvel.catalogs.populations import population, visible_share
from pecvel.catalogs.schema import directions
from pecvel.core.checks import Array
from pecvel.core.jit import kernel
from pecvel.core.progress import track
from pecvel.core.storage import Chunks
from pecvel.core.streams import Keyed, stream
from pecvel.core.units import LIGHT
from pecvel.cosmology.distances import cosmological_cz
from pecvel.errors import InputError
from pecvel.mesh.dataset import grid_of
from pecvel.mesh.grid import Real, to_fourier
from pecvel.mesh.spectra import Shells
from pecvel.mocks.observer import Sightings, SurveyCuts, observer_position, with_truth
from pecvel.mocks.settings import ParticleSurvey

_LINEAR_SCALES = 0.1
"""The bias is measured up to this wavenumber [h/Mpc]."""


def tracer_weights(truth: xr.Dataset, exponent: float, smoothing: float) -> Real:
    """(1 + δ)^`exponent` on the mesh, for δ smoothed by `smoothing` [Mpc/h]; 1 per unit mass."""
    density = truth["density"].values
    if exponent == 0:
        return np.ones_like(density)
    weight = np.maximum(grid_of(truth).smooth(density, smoothing), 1e-2) ** exponent
    return weight / np.mean(weight * density)


def tracer_bias(truth: xr.Dataset, weight: Real) -> float:
    """The linear bias of particles so weighted: cross spectrum over matter spectrum."""
    grid, density = grid_of(truth), truth["density"].values
    shells = Shells(grid, np.array([1e-6, max(_LINEAR_SCALES, 4 * np.pi / grid.box)]))
    matter, tracers = to_fourier(density), to_fourier(density * weight)
    tracers /= tracers[0, 0, 0].real
    return float(shells.cross_power(tracers, matter)[0] / shells.cross_power(matter, matter)[0])


def galaxy_density(truth: xr.Dataset, mock: xr.Dataset) -> Callable[[Array], Array]:
    """n/n̄ from which a `mock` was drawn, at points (n, 3) relative to its observer.

    For galaxies in halos, which were drawn from no mesh, it is the matter's.
    """
    bias = mock["true_bias"].attrs if "true_bias" in mock else {}
    weight = tracer_weights(truth, bias.get("exponent", 0), bias.get("smoothing", 0))
    mesh, observer = weight * truth["density"].values, mock["true_observer"].values
    spacing = grid_of(truth).spacing
    return lambda points: map_coordinates(
        mesh, (points + observer).T / spacing, order=1, mode="grid-wrap"
    )


@kernel
def _within(position: Real, observer: Array, box: float, depth: float) -> NDArray[np.int64]:
    rows, found = np.empty(len(position), np.int64), 0
    for p in range(len(position)):
        squared = 0.0
        for axis in range(3):
            offset = abs(position[p, axis] - observer[axis])
            squared += min(offset, box - offset) ** 2
        rows[found] = p
        found += 0 < squared < depth**2
    return rows[:found]


def draw_tracers(
    snapshot: xr.Dataset, observer: Array, depth: float, chance: Real, rng: np.random.Generator
) -> Columns:
    """`id`, `offset` [Mpc/h] from the observer, and `velocity` [km/s] of galaxies within `depth`.

    A particle hosts one with the `chance` at its nearest node of a periodic mesh. The snapshot is
    streamed, and the result is in order of id.
    """
    box, keyed, parts = float(snapshot.attrs["box"]), Keyed(rng), []
    if depth > box / 2:
        raise InputError(f"a survey {depth:g} Mpc/h deep needs a box twice that wide, not {box:g}")
    highest = chance.max()
    for chunk in track(Chunks(snapshot, ["id", "position", "velocity"]), "drawing galaxies"):
        rows = _within(chunk["position"], observer, box, depth)
        draw = keyed.uniform(chunk["id"][rows])
        rows, draw = rows[draw < highest], draw[draw < highest]
        node = np.rint(chunk["position"][rows].T * (len(chance) / box)).astype(int) % len(chance)
        rows = rows[draw < chance[tuple(node)]]
        parts.append([chunk[name][rows] for name in ("id", "position", "velocity")])
    ids, position, velocity = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(ids)
    offset = (position[order] - observer + box / 2) % box - box / 2
    return {"id": ids[order], "offset": offset, "velocity": velocity[order]}


def observe(
    tracers: Columns,
    survey: DistanceSurvey,
    cuts: SurveyCuts,
    sigma_v: float,
    omega_m: float,
    h: float,
    rng: np.random.Generator,
) -> xr.Dataset:
    """The catalogue of the `tracers` that are seen, given a random motion of `sigma_v` [km/s]."""
    sightings = Sightings(tracers, rng.normal(0, sigma_v, len(tracers["id"])), omega_m, h)
    rows = sightings.within(cuts)
    distance = sightings.luminosity_distance[rows]
    seen = survey.observe(distance, rng)
    # The survey returns the distances of those it saw, and no two galaxies have the same.
    return sightings.catalog(rows[np.isin(distance, seen.pop("true_distance"))], seen, cuts)


def shallower_half(catalog: xr.Dataset, mag_limit: float) -> xr.Dataset:
    """The catalogue with a brighter `mag_limit` over the half of the sky where x < 0."""
    return catalog.isel(
        galaxy=(directions(catalog)[:, 0] >= 0) | (catalog["mag"].values < mag_limit)
    )


class ParticleSampler:
    """A `survey` of a `snapshot`, for any observer. Its mean `share` seen at each `radius` [Mpc/h].

    All its random numbers come from `rng`, in turn.
    """

    def __init__(
        self, survey: ParticleSurvey, snapshot: xr.Dataset, h: float, rng: np.random.Generator
    ) -> None:
        self._survey, self._snapshot, self._h, self._rng = survey, snapshot, h, rng
        self._omega_m, s = float(snapshot.attrs["omega_m"]), survey
        self._galaxies = population(s.indicator, s.scatter, s.mag_limit, s.selection_scale)
        low, high = -np.inf if s.cz_min is None else s.cz_min, s.cz_max or np.inf
        self._cuts = SurveyCuts(low, high, s.latitude_min, s.declination_max)
        self.radius = r = np.linspace(0, s.depth, 201)[1:]
        cz = cosmological_cz(r, self._omega_m)
        self.share = visible_share(self._galaxies, s.mag_limit, r * (1 + cz / LIGHT), rng)
        seen = np.trapezoid(r**2 * self.share * ((low < cz) & (cz < high)), r)
        self._volume = float(4 * np.pi * self._cuts.sky_fraction(rng) * seen)

    def chance(self, galaxies: int, weight: Real) -> Real:
        """That a particle hosts a galaxy, on the mesh of `weight`, if `galaxies` are to be seen."""
        box, particles = float(self._snapshot.attrs["box"]), self._snapshot.sizes["particle"]
        if (hosts := self._volume * particles / box**3) < galaxies:
            raise InputError(
                f"the simulation has particles for only {hosts:.0f} of a survey's {galaxies} "
                "galaxies; use more particles, fewer galaxies or a fainter mag_limit"
            )
        return np.minimum(weight * (galaxies / hosts), 1)

    def seen_from(self, observer: Array, chance: Real) -> xr.Dataset:
        """The catalogue of an `observer` [Mpc/h]."""
        s, rng = self._survey, self._rng
        tracers = draw_tracers(self._snapshot, observer, s.depth, chance, rng)
        seen = observe(tracers, self._galaxies, self._cuts, s.sigma_v, self._omega_m, self._h, rng)
        return shallower_half(seen, s.mag_limit - s.shallower_half).assign_attrs(
            relation="forward" if s.indicator == "forward" else "inverse"
        )


def particle_mock(
    survey: ParticleSurvey,
    snapshot: xr.Dataset,
    truth: xr.Dataset,
    observer: int,
    h: float,
    seed: int,
    name: str,
) -> xr.Dataset:
    """One observer's catalogue, with `true_selection(radius)`, `true_bias` and `true_observer`.

    Surveys of one `seed` share their observers, and those of different `name` nothing else.
    """
    box = float(snapshot.attrs["box"])
    position = observer_position(observer, box, seed)
    if survey.position and not observer:
        position = np.array(survey.position) % box
    sampler = ParticleSampler(survey, snapshot, h, stream(seed, f"mock {name} {observer}"))
    weight = tracer_weights(truth, survey.bias_exponent, survey.bias_smoothing)
    chance = sampler.chance(survey.galaxies, weight)
    catalog = sampler.seen_from(position, chance)
    mock = with_truth(catalog, position, sampler.radius, sampler.share, tracer_bias(truth, chance))
    mock["true_bias"].attrs.update(exponent=survey.bias_exponent, smoothing=survey.bias_smoothing)
    return mock
