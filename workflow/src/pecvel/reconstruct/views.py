"""What is read from a solution: the map, supergalactic slices, flows, drifts and each object."""

import numpy as np
from scipy.sparse import csr_array

from pecvel.catalogs.schema import column
from pecvel.core.checks import Array
from pecvel.core.units import LIGHT
from pecvel.cosmology.distances import comoving_distance
from pecvel.fields.wiener.solver import Solution
from pecvel.reconstruct.fit import MapFit

PLANES = {"SGZ": (0, 1), "SGX": (1, 2), "SGY": (0, 2)}
"""The supergalactic axes across and up each slice, by the axis that is zero on it."""
_DRIFT_STEPS = 61


class Views:
    """Readings of any solution of `fit`, each linear in it.

    `smoothing` [Mpc/h] applies to the map and the slices.
    """

    def __init__(self, fit: MapFit, smoothing: float) -> None:
        self._fit, self._smoothing = fit, smoothing
        finest = fit.problem.prior.levels[0]
        cells = int(finest.far / finest.grid.spacing)
        self.x = finest.grid.spacing * np.arange(-cells, cells + 1.0)
        self.radii = np.arange(5.0, finest.far + 1e-9, 5)
        across, up = np.meshgrid(self.x, self.x, indexing="ij")
        self._inside = np.hypot(across, up) < 0.999 * finest.far
        flat = np.c_[across[self._inside], up[self._inside]]
        self._points = np.concatenate([flat @ np.eye(3)[list(p)] for p in PLANES.values()])
        reference = fit.reference
        self._response = reference.survey.response
        variance = reference.data.variance
        self._motion = variance * reference.survey.weight - reference.model.distance_variance
        self._own = self._motion / variance
        self._drift_shapes = self._along_drift()

    def _along_drift(self) -> csr_array:
        """Of each survey in turn, at each `drift_distance` [Mpc/h]."""
        drift = self._fit.problem.drift
        self.drift_distance = np.linspace(0, drift.reach, _DRIFT_STEPS)
        survey = np.repeat(np.arange(drift.surveys), _DRIFT_STEPS)
        return drift.shapes(np.tile(self.drift_distance, drift.surveys), survey)

    def __call__(self, solution: Solution) -> dict[str, np.ndarray]:
        smooth = solution.field.smoothed(self._smoothing)
        velocity, density = smooth.on_grid(self.x.astype(np.float32))
        reference = self._fit.reference
        flow = reference.data.operator.read(solution.field.meshes)
        # An object's residual is shared between its own motion and its distance error.
        motion = flow + self._own * reference.residual(solution)
        bulk_flow, monopole = solution.field.sphere_flows(self.radii)
        return {
            "velocity": velocity,
            "density": density,
            "slice_velocity": self._on_slices(smooth.velocity(self._points, "supergalactic").T),
            "slice_density": self._on_slices(smooth.density(self._points, "supergalactic")),
            "bulk_flow": bulk_flow,
            "monopole": monopole,
            "drift": (self._drift_shapes @ solution.nuisances["drift"]).reshape(-1, _DRIFT_STEPS),
            "flow_velocity": flow / self._response,
            "posterior_velocity": motion / self._response,
        }

    def _on_slices(self, values: Array) -> Array:
        """Of shape (..., plane, across, up), and NaN beyond the finest mesh."""
        shape = (*values.shape[:-1], len(PLANES))
        slices = np.full((*shape, *self._inside.shape), np.nan)
        slices[..., self._inside] = values.reshape(*shape, -1)
        return slices

    def own_variance(self) -> Array:
        """Of each object's velocity [(km/s)²], were the field known."""
        return self._motion * (1 - self._own) / self._response**2

    def distance(self, velocity: Array) -> Array:
        """The comoving distance [Mpc/h] that each object's redshift and `velocity` [km/s] imply.

        It is NaN where that is not positive.
        """
        catalog = self._fit.problem.catalog
        cz = (column(catalog, "cz_cmb") - velocity) / (1 + velocity / LIGHT)
        return np.where(cz > 0, comoving_distance(cz, catalog.attrs["omega_m"]), np.nan)
