"""What is read from a solution: the map, supergalactic slices, flows, drifts and each object."""

import numpy as np

from pecvel.catalogs.schema import column
from pecvel.core.checks import Array
from pecvel.core.units import LIGHT
from pecvel.cosmology.distances import comoving_distance
from pecvel.fields.wiener.prior import Prior
from pecvel.fields.wiener.solver import Solution
from pecvel.reconstruct.fit import MapFit

PLANES = {"SGZ": (0, 1), "SGX": (1, 2), "SGY": (0, 2)}
"""The supergalactic axes across and up each slice, by the axis that is zero on it."""
_DRIFT_STEPS = 61


class FieldViews:
    """The map, its slices and its flows, of any solution on a `prior`; each is linear in it.

    `smoothing` [Mpc/h] applies to the map and the slices.
    """

    def __init__(self, prior: Prior, smoothing: float) -> None:
        self.smoothing, finest = smoothing, prior.levels[0]
        cells = int(finest.far / finest.grid.spacing)
        self.x = finest.grid.spacing * np.arange(-cells, cells + 1.0)
        self.radii = np.arange(5.0, finest.far + 1e-9, 5)
        across, up = np.meshgrid(self.x, self.x, indexing="ij")
        self._inside = np.hypot(across, up) < 0.999 * finest.far
        flat = np.c_[across[self._inside], up[self._inside]]
        self._points = np.concatenate([flat @ np.eye(3)[list(p)] for p in PLANES.values()])

    def __call__(self, solution: Solution) -> dict[str, np.ndarray]:
        smooth = solution.field.smoothed(self.smoothing)
        velocity, density = smooth.on_grid(self.x.astype(np.float32))
        bulk_flow, monopole = solution.field.sphere_flows(self.radii)
        return {
            "velocity": velocity,
            "density": density,
            "slice_velocity": self._on_slices(smooth.velocity(self._points, "supergalactic").T),
            "slice_density": self._on_slices(smooth.density(self._points, "supergalactic")),
            "bulk_flow": bulk_flow,
            "monopole": monopole,
        }

    def _on_slices(self, values: Array) -> Array:
        """Of shape (..., plane, across, up), and NaN beyond the finest mesh."""
        shape = (*values.shape[:-1], len(PLANES))
        slices = np.full((*shape, *self._inside.shape), np.nan)
        slices[..., self._inside] = values.reshape(*shape, -1)
        return slices


class ObjectViews:
    """Each object's velocity and each survey's drift, of any solution of a `fit`."""

    def __init__(self, fit: MapFit) -> None:
        self._placed = placed = fit.placed
        self._response, variance = placed.survey.response, placed.data.variance
        self._motion = variance * placed.survey.weight - placed.model.distance_variance
        self._own, drift = self._motion / placed.data.noise.own_variance, placed.drift
        self.drift_distance = np.linspace(0, drift.reach, _DRIFT_STEPS)
        survey = np.repeat(np.arange(drift.surveys), _DRIFT_STEPS)
        self._drift_shapes = drift.shapes(np.tile(self.drift_distance, drift.surveys), survey)

    def __call__(self, solution: Solution) -> dict[str, np.ndarray]:
        flow = self._placed.data.operator.read(solution.field.meshes)
        # An object's residual is shared between its own motion and its distance error.
        motion = flow + self._own * self._placed.data.noise.own(self._placed.residual(solution))
        return {
            "drift": (self._drift_shapes @ solution.nuisances["drift"]).reshape(-1, _DRIFT_STEPS),
            "flow_velocity": flow / self._response,
            "posterior_velocity": motion / self._response,
        }

    def own_variance(self) -> Array:
        """Of each object's velocity [(km/s)²], were the field known."""
        return self._motion * (1 - self._own) / self._response**2

    def distance(self, velocity: Array) -> Array:
        """The comoving distance [Mpc/h] that each object's redshift and `velocity` [km/s] imply.

        It is NaN where that is not positive.
        """
        catalog = self._placed.catalog
        cz = (column(catalog, "cz_cmb") - velocity) / (1 + velocity / LIGHT)
        return np.where(cz > 0, comoving_distance(cz, catalog.attrs["omega_m"]), np.nan)
