"""One mock put through every contender, and compared with its truth."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import xarray as xr
from numpy.random import Generator
from scipy import stats

from pecvel.catalogs.schema import variable
from pecvel.core.checks import Array
from pecvel.core.progress import track
from pecvel.core.storage import described, labels
from pecvel.cosmology.distances import comoving_distance
from pecvel.cosmology.linear import LinearTheory
from pecvel.fields.wiener.models import data_model
from pecvel.fields.wiener.prior import Prior
from pecvel.fields.wiener.sightlines import DensityField
from pecvel.fields.wiener.solver import Posterior
from pecvel.fields.wiener.survey import Survey, survey_depth
from pecvel.mocks.particles import galaxy_density
from pecvel.mocks.scoring.contenders import BINNED, FILTERS, MISINFORMED, Contender, binned
from pecvel.mocks.scoring.settings import ScoreSettings
from pecvel.mocks.scoring.target import Reader, Target
from pecvel.mocks.skies.ensemble import within_box

_BULK_STEP = 25.0
_ONE_SIGMA = stats.norm.cdf(1)


class _Entry(NamedTuple):
    """A contender's estimate (smoothing, point), bulk flow, slice and coverage of the truth."""

    estimate: Array
    bulk_flow: Array
    image: Array
    covered: Array


class Scorer:
    """Scores at `target`'s smoothings; maps at `headline`; coverage if there are `realizations`."""

    def __init__(self, target: Target, headline: float, realizations: int, rng: Generator) -> None:
        self._target, self._headline = target, headline
        self._realizations, self._rng = realizations, rng
        self._radii = np.arange(_BULK_STEP, target.radius + 1, _BULK_STEP)

    def _entry(self, smoothed: Callable[[float], Reader]) -> _Entry:
        target = self._target
        readers = {smoothing: smoothed(smoothing) for smoothing in target.smoothings}
        estimate = np.array([read(target.points) for read in readers.values()])
        bulk_flow = target.radial_bulk_flow(estimate[np.argmin(target.smoothings)], self._radii)
        image = target.image(readers[self._headline])
        return _Entry(estimate, bulk_flow, image, np.full(estimate.shape, np.nan))

    def _filtered(self, estimator: str, survey: Survey, cover: bool) -> _Entry:
        posterior = Posterior(survey.prior, data_model(estimator, survey, self._rng).data)
        field, target = posterior.mean.field, self._target
        entry = self._entry(lambda smoothing: field.smoothed(smoothing).radial_velocity)
        entry = entry._replace(bulk_flow=field.bulk_flow(self._radii))
        if not (cover and self._realizations):
            return entry
        draws = (posterior.realization(self._rng).field for _ in range(self._realizations))
        values = [
            [f.smoothed(s).radial_velocity(target.points) for s in target.smoothings] for f in draws
        ]
        error = np.sqrt(np.mean((values - entry.estimate) ** 2, axis=0))
        # With an error from few draws, Student's t gives the interval that covers 68%.
        half_width = stats.t.ppf(_ONE_SIGMA, self._realizations) * error
        return entry._replace(covered=1.0 * (np.abs(entry.estimate - target.truth) < half_width))

    def score(
        self,
        survey: Survey,
        density: DensityField,
        filters: Mapping[str, Contender],
        extra: Mapping[str, Contender],
    ) -> xr.Dataset:
        """Moments of estimate and truth in each shell, for the binned placements and `filters`.

        `extra` filters are scored too, but without coverage.
        """
        entries = {
            name: self._entry(binned(placement, survey, self._target.around, self._rng))
            for name, placement in BINNED.items()
        }
        for name, (estimator, told, _) in track([*filters.items(), *extra.items()], "filtering"):
            entries[name] = self._filtered(estimator, told(survey, density), name in filters)
        return self._dataset(entries)

    def _dataset(self, entries: dict[str, _Entry]) -> xr.Dataset:
        target = self._target
        estimate, bulk_flow, image, covered = map(np.array, zip(*entries.values(), strict=True))
        truth = np.broadcast_to(target.truth, estimate.shape)
        moments = {
            "error": (estimate - truth, "km/s", "estimate less truth"),
            "truth_squared": (truth**2, "(km/s)^2", "squared truth"),
            "estimate_squared": (estimate**2, "(km/s)^2", "squared estimate"),
            "product": (estimate * truth, "(km/s)^2", "estimate times truth"),
            "covered": (covered, "1", "truth within the 68% interval"),
        }
        shells, flows, plane = (
            ("estimator", "smoothing", "distance"),
            ("radius", "component"),
            ("x", "y"),
        )
        true_image = target.image(target.true_reader(self._headline))
        variables = {
            key: described(shells, target.by_shell(values), units, f"shell mean of {meaning}")
            for key, (values, units, meaning) in moments.items()
        } | {
            "bulk_flow": described(("estimator", *flows), bulk_flow, "km/s", "estimated bulk flow"),
            "true_bulk_flow": described(
                flows, target.true_bulk_flow(self._radii), "km/s", "bulk flow"
            ),
            "image": described(("estimator", *plane), image, "km/s", "estimated radial velocity"),
            "true_image": described(plane, true_image, "km/s", "true radial velocity at z = 0"),
        }
        coords = {
            "estimator": labels("estimator", entries, "placement or filter"),
            "smoothing": described(
                "smoothing", list(target.smoothings), "Mpc/h", "Gaussian smoothing"
            ),
            "distance": described("distance", target.shells, "Mpc/h", "middle of the shell"),
            "radius": described("radius", self._radii, "Mpc/h", "radius of the sphere"),
            "component": labels("component", "xyz", "axis"),
        } | {axis: described(axis, target.pixels, "Mpc/h", f"Galactic {axis}") for axis in plane}
        return xr.Dataset(variables, coords, {"smoothing": self._headline})


def score_mock(
    settings: ScoreSettings,
    mock: xr.Dataset,
    truth: xr.Dataset,
    power: xr.Dataset,
    realizations: int,
    misinform: bool,
    rng: Generator,
) -> xr.Dataset:
    """The `Scorer.score` of every contender, and if `misinform` of the wrong assumptions too.

    A survey of galaxies in halos has its groups' redshifts, a prior without the waves that its box
    lacks, and an assumed bias of 1.
    """
    if "box" in mock.attrs:
        power = within_box(power, mock.attrs["box"])
    if "group_cz_cmb" in mock:
        cz = mock["group_cz_cmb"].values
        s = variable("redshift_distance", comoving_distance(cz, mock.attrs["omega_m"]))
        mock = mock.assign(cz_cmb=variable("cz_cmb", cz), redshift_distance=s)
    theory, bias = LinearTheory.of(power), float(mock.get("true_bias", 1.0))
    prior = Prior.of(theory, settings.radius + 10, settings.cell, survey_depth(mock))
    observed = Survey(mock, prior, settings.sigma_v, bias)
    target = Target(
        truth, mock["true_observer"].values, settings.radius, sorted(settings.smoothings)
    )
    scores = Scorer(target, settings.headline, realizations, rng).score(
        observed, galaxy_density(truth, mock), FILTERS, MISINFORMED if misinform else {}
    )
    return scores.assign(
        galaxies=described((), mock.sizes["galaxy"], "1", "galaxies in the catalogue"),
        bias=described((), bias, "1", "linear bias that the filters are told"),
    ).assign_attrs(box_seed=mock.attrs.get("box_seed", 0))
