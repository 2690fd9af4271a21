"""A reconstruction's bulk flows, with their systematic errors and their chance under ΛCDM."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from pecvel.core.checks import Array
from pecvel.core.storage import described
from pecvel.fields.scatter.variables import Variables, flow_chances, sky_offset
from pecvel.fields.scatter.verdict import RECOVERED, UNMEASURED_FLOW
from pecvel.fields.scatter.zero_points import calibration_templates, fit_size, sky_templates
from pecvel.reconstruct import flows
from pecvel.reconstruct.fit import MapFit
from pecvel.reconstruct.problem import Problem

SIGMA_STAR = 300.0
"""The velocity [km/s] that the maximum-likelihood flow adds to each error, by convention."""
TESTED_RADII = (25.0, 50.0, 100.0, 150.0)
"""[Mpc/h] at which the map's own bulk flow is tested against ΛCDM."""
MATRIX = ("component", "other_component")
_SQUARED = "(km/s)^2"


class BulkFlows:
    """The flows of a `fit`. Their systematic errors are the response to a wrong calibration."""

    def __init__(self, fit: MapFit) -> None:
        self._fit, coarse = fit, fit.coarse
        templates = sky_templates(coarse.model, coarse.survey.direction)
        self._sky = fit_size(coarse.rough_posterior, templates)
        relation = calibration_templates(coarse.model, coarse.catalog)
        # The change of each row for one standard deviation of each systematic error.
        self._errors = np.c_[self._sky.size.value * self._sky.modes, relation]
        self._wiener = cache(self._filter)

    @staticmethod
    def _filter(problem: Problem, radius: float) -> tuple[Array, Array]:
        return flows.wiener(problem.rough_posterior, flows.ideal_survey(problem.prior, radius))

    def _recovered(self, problem: Problem, radius: float) -> float:
        whole = 3 * self._fit.theory.bulk_flow_rms(radius) ** 2
        return float(np.trace(self._wiener(problem, radius)[1]) / whole)

    def of_map(self, radii: Array) -> Variables:
        """The systematic covariance of the map's flow at `radii` [Mpc/h], and its tests."""
        problem, sky = self._fit.coarse_problem, self._sky
        posterior = problem.rough_posterior
        if problem is not self._fit.coarse:
            sky = fit_size(posterior, sky_templates(problem.model, problem.survey.direction))
        modes = calibration_templates(problem.model, problem.catalog)
        relation = posterior.solve(posterior.data.padded(modes).toarray())
        weights = np.c_[self._sky.size.value * sky.weights, relation].T.copy()
        shifts = np.array([posterior.field_of(each).bulk_flow(radii) for each in weights])
        systematic = np.einsum("nrp,nrq->rpq", shifts, shifts)
        filters, explained = zip(*(self._wiener(problem, r) for r in TESTED_RADII), strict=True)
        flow, there = posterior.data.values @ np.array(filters), np.isin(radii, TESTED_RADII)
        if problem.redshifts:
            flow = self._fit.mean.field.bulk_flow(TESTED_RADII)
        return {
            **sky_offset(self._sky.size),
            "bulk_flow_systematic": described(
                ("radius", *MATRIX),
                systematic,
                _SQUARED,
                "covariance of bulk_flow from calibration",
            ),
            "tested_radius": described("tested_radius", list(TESTED_RADII), "Mpc/h", "its radius"),
            "bulk_flow_recovered": described(
                "tested_radius",
                [self._recovered(problem, radius) for radius in TESTED_RADII],
                "1",
                "share of the bulk flow's variance that these data can recover",
            ),
            **flow_chances(
                "bulk_flow", ("tested_radius",), flow, np.array(explained), systematic[there]
            ),
        }

    def _flow(self, name: str, title: str, dims: tuple[str, ...], weights: Array) -> Variables:
        """The flow of `weights` (..., row, 3), its errors, and what ΛCDM expects in its window."""
        fine, found = self._fit.reference, []
        rows, noise = fine.data.operator, fine.posterior.whitening
        for each in weights.reshape(-1, fine.count, 3):
            signal = flows.covariance_with(fine.prior, rows, rows, each)
            shifts = each.T @ self._errors
            found.append((noise.covariance(each), each.T @ signal, shifts @ shifts.T))
        own, expected, systematic = np.stack(found, axis=1).reshape(3, *weights.shape[:-2], 3, 3)
        measured = np.linalg.eigvalsh(own)[..., -1:] < UNMEASURED_FLOW**2
        if not measured.any():
            return {}
        flow, matrix = np.where(measured, fine.data.values @ weights, np.nan), (*dims, *MATRIX)
        return {
            name: described((*dims, "component"), flow, "km/s", f"{title} bulk flow"),
            f"{name}_covariance": described(matrix, own, _SQUARED, f"noise covariance of {name}"),
            f"{name}_systematic": described(matrix, systematic, _SQUARED, "that from calibration"),
            f"{name}_expected": described(
                matrix, expected, _SQUARED, f"LCDM covariance of {name}, less noise"
            ),
        } | flow_chances(name, dims, flow, own + expected, systematic)

    def of_catalog(self, radii: Sequence[float]) -> Variables:
        """The maximum-likelihood flow, and those of minimum variance in spheres of `radii` [Mpc/h].

        Flows that the objects cannot measure are left out, or NaN beside others.
        """
        problem, survey = self._fit.coarse, self._fit.coarse.survey
        uniform = survey.response[:, None] * survey.direction
        variance = problem.model.distance_variance + (survey.response * SIGMA_STAR) ** 2
        noise = survey.correlated(variance / survey.weight, problem.model.distance_variance)
        weights = flows.maximum_likelihood(uniform, noise, **problem.data.nuisances)
        if np.isnan(weights).any():
            return {}
        found = self._flow("ml_flow", "maximum-likelihood", (), weights)
        radii = [radius for radius in radii if self._recovered(problem, radius) >= RECOVERED]
        if found and radii:
            filters = [self._wiener(problem, radius)[0] for radius in radii]
            weights = np.array(flows.minimum_variance(problem.rough_posterior, uniform, filters))
            if spheres := self._flow("mv_flow", "minimum-variance", ("mv_radius",), weights):
                found |= spheres | {
                    "mv_radius": described("mv_radius", list(radii), "Mpc/h", "its radius")
                }
        return found
