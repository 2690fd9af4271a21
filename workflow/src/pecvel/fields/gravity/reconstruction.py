"""The real-space density and its linear velocity, Wiener filtered from a redshift survey."""

from dataclasses import replace

import numpy as np
import xarray as xr

from pecvel.catalogs.merging import identify
from pecvel.catalogs.schema import VARIABLES, column
from pecvel.core.checks import Array
from pecvel.core.stamping import stamped
from pecvel.core.storage import described
from pecvel.core.units import HUBBLE
from pecvel.cosmology.linear import LinearTheory
from pecvel.fields.gravity.cell_data import CellData, Softening, cell_data
from pecvel.fields.gravity.clustering import Clustering, measure_clustering
from pecvel.fields.gravity.counts import Counts, count_survey, coverage_verdict
from pecvel.fields.gravity.footprint import coverage_variables
from pecvel.fields.gravity.grid import gravity_dataset
from pecvel.fields.gravity.healpix import SkyMap, read_depth, read_mask
from pecvel.fields.gravity.settings import GravitySettings
from pecvel.fields.wiener.field import Field
from pecvel.fields.wiener.prior import Prior

_ROUGH = 4.0
"""The solver's tolerance for the first estimate of the flow."""


@stamped("gravity")
def make_gravity(
    settings: GravitySettings,
    survey: xr.Dataset,
    power: xr.Dataset,
    *,
    survey_mask: str | None = None,
    survey_depth: str | None = None,
) -> xr.Dataset:
    """`density(x, y, z)` and `velocity(component, x, y, z)`; docs/gravity.md lists the rest.

    `survey_mask` and `survey_depth` name HEALPix maps of the completeness and the magnitude limit.
    """
    mask = read_mask(survey_mask) if survey_mask else None
    depth = read_depth(survey_depth) if survey_depth else None
    options = settings.model_dump()
    return gravity_of(survey.load(), LinearTheory.of(power), mask=mask, depth=depth, **options)


def gravity_of(
    survey: xr.Dataset,
    theory: LinearTheory,
    *,
    radius: float,
    cell: float,
    mag_limit: float | None,
    dispersion: float,
    mask: SkyMap | None = None,
    depth: SkyMap | None = None,
    softening: Softening = Softening(),  # noqa: B008
) -> xr.Dataset:
    """The `gravity_dataset` of a redshift survey to `radius`, with nodes `cell` apart [Mpc/h].

    `dispersion` [km/s] is the random motion that is left after groups are collapsed. `mask` and
    `depth` are maps of the completeness and the magnitude limit.
    """
    counts = count_survey(survey, theory.omega_m, radius, cell, mag_limit, mask, depth)
    radius, smear = float(counts.cells.edges[-1]), dispersion / HUBBLE
    x = cell * np.arange(-np.ceil(radius / cell), np.ceil(radius / cell) + 1)
    prior = Prior.of(theory, x[-1] + 1e-3, cell, depth=1.1 * radius)

    def linearised(sample: Counts, flow: Field | None) -> tuple[Clustering, CellData]:
        found = measure_clustering(sample, theory.power, theory.growth_rate, smear)
        return found, cell_data(sample, found, smear, softening, flow)

    first = linearised(counts, None)[1].mean(prior, _ROUGH)
    # Luminosities from redshifts follow the flow, which would pass for luminosity bias.
    shift = first.radial_velocity(counts.position) / HUBBLE
    nearer = np.clip(1 - shift / np.linalg.norm(counts.position, axis=1), 0.5, 2)
    clustering, cells = linearised(replace(counts, luminosity=counts.luminosity * nearer**2), first)
    grid = _stored(counts, clustering, cells.mean(prior), x, softening.noise)
    return grid.assign(cells.variables() | _galaxies(counts.survey)).assign_attrs(
        mock=int("true_distance" in survey)
    )


def _galaxies(survey: xr.Dataset) -> dict[str, xr.Variable]:
    """The survey's own rows, among which a prediction finds a target's group."""
    unit = identify(survey)[1]
    group = np.where(np.bincount(unit)[unit] > 1, unit + 1, 0).astype(np.int32)
    names = {"glon": "glon", "glat": "glat", "cz": "cz_cmb", "mag": "mag"}
    found = {
        f"survey_{name}": described("survey_galaxy", column(survey, own), *VARIABLES[own][:2])
        for name, own in names.items()
    }
    return found | {"survey_group": described("survey_galaxy", group, "1", "group; 0 for none")}


def _stored(
    counts: Counts, clustering: Clustering, field: Field, x: Array, noise: float
) -> xr.Dataset:
    velocity, density = field.on_grid(x)
    bias, sigma8 = clustering.bias, field.prior.power.sigma(8)
    grid = gravity_dataset(
        (x, x, x),
        bias * density,
        velocity,
        _information(counts, clustering, x, noise),
        beta=field.prior.growth_rate / bias,
        galaxy_sigma8=(bias * sigma8, clustering.error * sigma8),
    )
    r, where = counts.cells.radii, "at the faintest limit"
    seen = counts.mean_density(r, 1.0)
    return (
        grid.assign(
            mean_density=described("shell", seen, "(h/Mpc)^3", f"galaxies seen {where}"),
            bias=described("shell", clustering.at(r), "1", "linear bias of those galaxies"),
        )
        .merge(coverage_variables(counts.footprint))
        .assign_coords(shell=described("shell", r, "Mpc/h", "distance"))
        .assign_attrs(reach=counts.cells.edges[-1], from_redshifts=1, galaxies=len(counts.cell))
        .assign_attrs(verdict=coverage_verdict(counts))
    )


def _information(counts: Counts, clustering: Clustering, x: Array, noise: float) -> Array:
    """1/(noise power of the galaxy density) [(h/Mpc)³] on the cube; 0 where nothing was seen."""
    cells, view = counts.cells, counts.view
    bias = clustering.at(cells.distance * view.dimming)
    signal = view.expected / np.maximum(view.volume, 1e-9) * bias**2
    cube = cells.on_cube(signal / (1 + signal * noise) / clustering.bias**2, x)
    nodes = x[np.argwhere(cube)]
    cube[cube != 0] *= counts.footprint.covers(nodes / np.linalg.norm(nodes, axis=1)[:, None])
    return cube
