"""The bias and error bars of the default fσ8, on mock observers of the galaxies in halos.

Run it after `snakemake galaxy_ensemble`. Each fit sees the noisy table. The share of its result
that the known distance errors gave is then taken out, since that has no mean and hides the bias.
The `plain` bias, which keeps it, is a coarser check that assumes nothing.
"""

import tempfile
from pathlib import Path

import numpy as np
import xarray as xr
from skies import PUBLISHED, parser, table

from pecvel.catalogs.merging import identify
from pecvel.core.measured import Measured
from pecvel.core.units import LIGHT
from pecvel.cosmology.linear import LinearTheory
from pecvel.fields.gravity.files import read_gravity
from pecvel.fields.gravity.grid import Gravity
from pecvel.fields.gravity.reconstruction import make_gravity
from pecvel.fields.gravity.settings import GravitySettings
from pecvel.growth.budget import growth_of, measured_growth
from pecvel.growth.measurement import with_moduli
from pecvel.growth.sample import Comparisons
from pecvel.growth.settings import GrowthSettings
from pecvel.indicators.lognormal import LN_PER_MAG
from pecvel.mocks.skies.ensemble import within_box
from pecvel.mocks.skies.settings import PRESETS, Flaws, SkySettings
from pecvel.mocks.skies.surveys import observe_box

SMOOTHINGS, REDSHIFTS = (5.0, 10.0, 20.0, 30.0), "galaxy-2mrs"
FLAWS = Flaws(outlier_share=0.03, drift=0.05, southern_offset=0.05, stated_errors=0.7)
RAW = ["mag", "log_width", "log_radius", "log_brightness", "log_dispersion"]
METHOD, USUAL = GrowthSettings().chosen()


def known_errors(mock, compared):
    """The normal error of ln d of each object that is `compared`, and its variance."""
    error = np.log(mock.distance / mock.true_distance / (1 + mock.true_velocity / LIGHT)).values
    error -= LN_PER_MAG * mock.true_flaw.values
    unit, weight = identify(mock)[1], mock.mu_err.values**-2
    share = weight / np.bincount(unit, weight)[unit]
    rows = unit[np.searchsorted(mock.id.values, compared.id.values)]
    return np.bincount(unit, share * error)[rows], np.bincount(unit, (share * error) ** 2)[rows]


def as_own_grid(grid):
    """The density alone, as a user would bring it."""
    with tempfile.TemporaryDirectory() as folder:
        grid[["density"]].to_netcdf(path := Path(folder, "grid.nc"))
        return read_gravity(path, None, float(grid.galaxy_sigma8), grid.reach, 1000)


def fitted(mock, grid, power, case, truth):
    """fσ8 and its errors over the `truth`, at each smoothing."""
    names = [n for n in PUBLISHED if not n.startswith("mu")] + RAW if "raw" in case else PUBLISHED
    if "ungrouped" in case:
        mock = mock.drop_vars(["group", "group_cz_cmb"])
    given = mock[[name for name in names if name in mock]].drop_attrs(deep=False)
    gravity, found = Gravity(as_own_grid(grid) if "own" in case else grid), []
    given = with_moduli(given, "inverse", power)
    comparisons = Comparisons(given, gravity, LinearTheory.of(power), GrowthSettings())
    one, (error, variance) = comparisons[METHOD], known_errors(mock, comparisons.catalog)
    for smoothing in SMOOTHINGS:
        fit = one.fit(METHOD, smoothing)
        result = measured_growth(comparisons, METHOD, smoothing, spread=smoothing == USUAL)
        response = -fit.weight * one.model.leverage
        quiet = Measured(fit.amplitude.value - response @ error, np.sqrt(response**2 @ variance))
        quiet = growth_of(quiet, gravity.grid.assign(galaxy_sigma8_error=0))[0]
        found.append([*result.fsigma8, *quiet, *result.budget, result.spread])
    names = ["plain", "error", "quiet", "noise", "own", "shot", "cosmic", "modelling", "spread"]
    coords = {"smoothing": list(SMOOTHINGS), "name": names}
    values = xr.DataArray(np.divide(found, truth), coords).to_dataset("name")
    return values.assign(sigma_v=comparisons.cleaned.noise.sigma_v.value).expand_dims(case=[case])


def observers(given):
    """Each observer's fits. A case is a tracer, with any of -flawed, -raw, -ungrouped and -own."""
    power = xr.load_dataset(given.run / "linear_power.nc")
    assumed = xr.load_dataset(given.assumed) if given.assumed else power
    surveys = {REDSHIFTS: PRESETS[REDSHIFTS]}
    for case in given.cases:
        survey = PRESETS[f"galaxy-{case.split('-')[0]}"]
        surveys[case] = survey.model_copy(update={"flaws": FLAWS} if "flawed" in case else {})
    galaxies = dict(pair.split("=") for pair in given.galaxies)
    settings = SkySettings(surveys=surveys, galaxies=galaxies)
    for path in sorted(given.run.glob(f"boxes/{given.role}/*/halos.nc")):
        halos, seed = xr.load_dataset(path), int(path.parent.name.removeprefix("seed"))
        for name in ("velocity", "field_velocity"):
            halos[name] *= given.speed
        seen = observe_box(settings, halos, seed=seed, h=0.6766, observers=range(given.observers))
        prior, truth = within_box(assumed, halos.box), given.speed * LinearTheory.of(power).fsigma8
        for redshifts in seen:
            grid = make_gravity(GravitySettings(), redshifts, prior)
            fits = [fitted(next(seen), grid, prior, case, truth) for case in given.cases]
            yield xr.concat(fits, "case").assign_coords(box_seed=seed)


def report(values):
    squares = [one.assign(square=one.quiet**2 + one.noise**2, error=one.error**2) for one in values]
    table(
        squares,
        bias=lambda x: x.quiet - 1,
        plain_bias=lambda x: x.plain - 1,
        error=lambda x: x.error**0.5,
        error_over_scatter=lambda x: (x.error / (x.square - x.quiet**2)) ** 0.5,
    )


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--cases", nargs="+", default=["tf", "fp", "sn"], help=observers.__doc__)
    options.add_argument("--speed", type=float, default=1.0, help="factor on f, unknown to the fit")
    options.add_argument("--galaxies", nargs="+", default=[], help="such as satellites=0.6")
    options.add_argument("--assumed", type=Path, help="another run's linear_power.nc, for the fit")
    report(observers(options.parse_args()))
