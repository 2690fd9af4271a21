"""One estimator on one catalogue, with a free and drifting zero point for each of its surveys."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import xarray as xr
from scipy.sparse import csr_array

from pecvel.catalogs.schema import DIMENSION, column, variable
from pecvel.core.checks import Array
from pecvel.errors import InputError
from pecvel.fields.gravity.cell_data import TOLERANCE
from pecvel.fields.scatter.model import membership
from pecvel.fields.scatter.zero_points import ROUGH, ZERO_POINT_WIDTH, Drift
from pecvel.fields.wiener.data import Data, DataModel
from pecvel.fields.wiener.field import Field
from pecvel.fields.wiener.models import data_model
from pecvel.fields.wiener.noise import Nuisance
from pecvel.fields.wiener.prior import Prior
from pecvel.fields.wiener.sightlines import DensityField
from pecvel.fields.wiener.solver import Posterior, Solution
from pecvel.fields.wiener.survey import Survey
from pecvel.reconstruct.joint import SurveyTerm

CONVERGED = 0.003
"""A step in ln d so small that the filter's linear treatment of it is exact to 10⁻⁵."""
_MOST_STEPS = 20


@dataclass(frozen=True, eq=False)
class Problem:
    """The data of `estimator`, linearised about the zero points `offsets`.

    An offset is the ln of the factor by which a survey's distances are too long, and its `drift`
    scatters about that. `catalog` comes from `clean`, and `sigma_v` is in km/s. The posterior
    also takes the cells of any redshift survey, `redshifts`.
    """

    catalog: xr.Dataset
    prior: Prior
    estimator: str
    sigma_v: float
    offsets: Array
    drift: Drift
    rng: np.random.Generator
    bias: float = 1.0
    density: DensityField | None = None
    redshifts: SurveyTerm | None = None
    flow: Field | None = None
    """What that survey alone predicts, as a field of this prior."""

    @property
    def count(self) -> int:
        """The number of objects, which are the first rows of `data`."""
        return self.catalog.sizes[DIMENSION]

    @cached_property
    def survey(self) -> Survey:
        """The catalogue with its offsets taken out."""
        scale = np.exp(-self.offsets[self.catalog["survey_index"].values])
        names = ("distance", "corrected_distance")
        scaled = {name: variable(name, column(self.catalog, name) * scale) for name in names}
        catalog = self.catalog.assign(scaled)
        gravity = (self.flow, self.redshifts.bias.value) if self.flow and self.redshifts else None
        return Survey(catalog, self.prior, self.sigma_v, self.bias, None, self.density, gravity)

    @cached_property
    def model(self) -> DataModel:
        """The data of `survey`, in which no zero point is free."""
        return data_model(self.estimator, self.survey, self.rng)

    @cached_property
    def templates(self) -> csr_array:
        """The response [Mpc/h] of each row to each offset."""
        member = membership(self.catalog["survey_index"].values, len(self.offsets))
        return self.model.zero_points(member)

    @cached_property
    def drift_templates(self) -> csr_array:
        """The response [Mpc/h] of each row to each shape of the drift."""
        return self.drift.templates(self.model, self.catalog)

    @cached_property
    def drifting(self) -> Data:
        """The data of `survey`, with the drift marginalised."""
        return self.model.data.marginalising(drift=Nuisance(self.drift_templates, self.drift.size))

    @cached_property
    def data(self) -> Data:
        """The data whose nuisance term `zero_point` is the whole offset, not a step from it."""
        data = replace(self.drifting, values=self.drifting.values + self.templates @ self.offsets)
        return data.marginalising(zero_point=Nuisance(self.templates, ZERO_POINT_WIDTH))

    def with_survey(self, data: Data) -> Data:
        """The objects' `data`, followed by the cells of any redshift survey."""
        return self.redshifts.after(data, self.flow) if self.flow and self.redshifts else data

    def on(self, prior: Prior, redshifts: SurveyTerm | None) -> "Problem":
        """The same problem on other meshes, with a redshift survey or with none."""
        flow = redshifts.cells.mean(prior) if redshifts else None
        return replace(self, prior=prior, redshifts=redshifts, flow=flow)

    @cached_property
    def posterior(self) -> Posterior:
        """Of the field and the offsets together."""
        return Posterior(
            self.prior, self.with_survey(self.data), TOLERANCE if self.redshifts else None
        )

    @cached_property
    def rough_posterior(self) -> Posterior:
        """The same, solved only as well as variances need."""
        return Posterior(self.prior, self.with_survey(self.data), ROUGH)

    def steady(self) -> "Problem":
        """The same problem with no drift."""
        return replace(self, drift=replace(self.drift, size=0.0))

    def residual(self, solution: Solution) -> Array:
        """What the field and zero points of any estimator leave of these data [Mpc/h]."""
        flow = self.data.operator.read(solution.field.meshes)
        scale = self.templates @ solution.nuisances["zero_point"]
        return self.data.values - flow - scale - self.drift_templates @ solution.nuisances["drift"]


def converge(problem: Problem) -> Problem:
    """The problem, linearised about the zero points that it then finds (Gauss-Newton)."""
    for _ in range(_MOST_STEPS):
        found = problem.posterior.mean.nuisances["zero_point"]
        if np.abs(found - problem.offsets).max() < CONVERGED:
            return problem
        problem = replace(problem, offsets=found)
    raise InputError(
        f"the zero point did not settle with the {problem.estimator} estimator; "
        "try the redshift estimator, and check that each survey has distant objects"
    )


def zero_point_covariance(problem: Problem) -> Array:
    """The posterior covariance of the offsets, from the noise, the drift and the unknown flow."""
    fixed = Posterior(problem.prior, problem.with_survey(problem.drifting))
    templates = fixed.data.padded(problem.templates).toarray()
    fisher = templates.T @ fixed.solve(templates)
    precision = (fisher + fisher.T) / 2 + np.eye(len(fisher)) / ZERO_POINT_WIDTH**2
    return np.linalg.inv(precision).astype(float)
