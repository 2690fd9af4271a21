"""The linear problem behind a map, as the map stores it, so that it can be solved again."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import xarray as xr
from scipy import sparse

from pecvel.core.checks import Array, Index
from pecvel.core.storage import described
from pecvel.core.units import HUBBLE
from pecvel.fields.wiener.data import Data
from pecvel.fields.wiener.field import Field
from pecvel.fields.wiener.noise import Noise, Nuisance
from pecvel.fields.wiener.operators import Mixed, Operator, Sightlines, Stacked
from pecvel.fields.wiener.prior import Prior
from pecvel.fields.wiener.solver import Posterior
from pecvel.mesh.spline import Rays

PREFIX = "problem_"
"""Of every variable and dimension of the stored form."""
_RAYS = {
    "direction": (("ray", "axis"), "1", "unit vector of a line of sight"),
    "axis": (("ray", "axis"), "1", "unit vector of the velocity that it reads"),
    "start": (("ray_edge",), "1", "its first node"),
    "radius": (("node",), "Mpc/h", "distance of a node"),
    "slope": (("node",), "1", "weight of the potential's gradient"),
    "curvature": (("node",), "1", "weight of the potential's Laplacian"),
}
_MOST_RAYS = 100
"""A row that mixes more lines of sight than this is an average over the catalogue."""

Variables = dict[str, xr.Variable]


def _flattened(operator: Operator) -> tuple[sparse.csr_array, Rays]:
    """The `operator` as one matrix, of shape (row, ray), times one set of lines of sight."""
    if isinstance(operator, Sightlines):
        return sparse.eye_array(len(operator), format="csr"), operator.rays
    if isinstance(operator, Mixed):
        inner, rays = _flattened(operator.inner)
        return sparse.csr_array(operator.matrix) @ inner, rays
    assert isinstance(operator, Stacked)
    matrices, parts = zip(*map(_flattened, operator.parts), strict=True)
    joined = Rays(*map(np.concatenate, zip(*parts, strict=True)))
    start = np.cumsum(np.concatenate([[0], *(np.diff(part.start) for part in parts)]))
    return sparse.block_diag(matrices, "csr"), joined._replace(start=start)


@dataclass(frozen=True)
class LinearProblem:
    """Data whose rows are `matrix` (row, ray) times the lines of sight `rays`.

    The first rows are those of the map's `objects`, which index its dimension `galaxy`.
    """

    prior: Prior
    omega_m: float
    objects: Index
    matrix: sparse.csr_array
    rays: Rays
    values: Array
    noise: Noise
    nuisances: dict[str, Nuisance]
    flows: dict[str, Field]

    @classmethod
    def of(cls, prior: Prior, data: Data, omega_m: float, objects: Index) -> Self:
        """That of any `data`."""
        terms = {
            name: Nuisance(sparse.csr_array(templates), width)
            for name, (templates, width) in data.nuisances.items()
        }
        rows = _flattened(data.operator)
        return cls(prior, omega_m, objects, *rows, data.values, data.noise, terms, data.flows)

    @property
    def density(self) -> Array:
        """The weight of δ at each node of `rays`, whose `slope` is that of the velocity."""
        return self.rays.curvature.astype(float) * (-HUBBLE * self.prior.growth_rate)

    @property
    def is_average(self) -> np.ndarray:
        """Whether each row is an average over much of the catalogue, and so has no one place."""
        return np.diff(self.matrix.indptr) > _MOST_RAYS

    def places(self) -> Array:
        """Where each line of sight reads the field [Mpc/h]: the mean of its nodes, by `slope`."""
        rays, weight = self.rays, np.abs(self.rays.slope) + 1e-30
        moment, total = (
            np.add.reduceat(x, rays.start[:-1]) for x in (weight * rays.radius, weight)
        )
        return rays.direction * (moment / total)[:, None]

    def posterior(self, tolerance: float | None = None) -> Posterior:
        """Of the field, given these data."""
        rays = self.rays
        lines = Sightlines(
            self.prior,
            rays.direction.astype(float),
            rays.radius,
            velocity=rays.slope,
            density=self.density,
            start=rays.start,
            axis=rays.axis,
        )
        data = Data(Mixed(self.matrix, lines), self.values, self.noise, self.nuisances, self.flows)
        return Posterior(self.prior, data, tolerance)

    def without(self, objects: Index) -> Self:
        """The problem less the rows of some of the map's `objects`, and any averages of them."""
        kept, stays = ~self.is_average, ~np.isin(self.objects, objects)
        kept[: len(stays)] = stays
        rows = np.flatnonzero(kept)
        return replace(
            self,
            objects=self.objects[stays],
            matrix=self.matrix[rows],
            values=self.values[rows],
            noise=self.noise.only(rows),
            nuisances={n: Nuisance(t[rows], width) for n, (t, width) in self.nuisances.items()},
        )


def _stored_matrix(name: str, matrix: sparse.csr_array, meaning: str, **attrs: float) -> Variables:
    values = described(f"{name}_entry", matrix.data, "1", f"{meaning}: entries, row by row")
    values.attrs |= attrs | {"columns": matrix.shape[1]}
    return {
        name: values,
        f"{name}_column": described(f"{name}_entry", matrix.indices, "1", "column of an entry"),
        f"{name}_start": described("row_edge", matrix.indptr, "1", "first entry of a row"),
    }


def _matrix(stored: xr.Dataset, name: str) -> sparse.csr_array:
    parts = tuple(stored[name + part].values for part in ("", "_column", "_start"))
    matrix = sparse.csr_array(parts, (len(parts[2]) - 1, stored[name].attrs["columns"]))
    matrix.check_format()
    return matrix


def problem_variables(posterior: Posterior, omega_m: float, objects: Index) -> Variables:
    """What a map stores of its `posterior`, whose first rows are those of its `objects`."""
    problem = LinearProblem.of(posterior.prior, posterior.data, omega_m, objects)
    mean, noise = posterior.mean.field.to_dataset(), problem.noise
    found = {str(name): variable for name, variable in mean.variables.items()}
    found["growth_rate"].attrs |= mean.attrs
    for name, (dims, *meaning) in _RAYS.items():
        found[f"ray_{name}"] = described(dims, getattr(problem.rays, name), *meaning)
    found |= _stored_matrix("matrix", problem.matrix, "share of a line of sight in a row")
    for name, (templates, width) in problem.nuisances.items():
        found |= _stored_matrix(f"term_{name}", templates, f"templates of {name}", width=width)
    for name, flow in problem.flows.items():
        for index, band in enumerate(flow.bands):
            found[f"flow_{name}_{index}"] = found[f"band{index}"].copy(data=band)
    pair = ("correlated", "other_correlated")
    found |= {
        "omega_m": described((), omega_m, "1", "matter density"),
        "objects": described("object", objects, "1", "galaxy of each of the first rows"),
        "values": described("row", problem.values, "1", "datum, in the unit of its row"),
        "variance": described("row", noise.variance, "1", "variance of its noise"),
        "correlated_rows": described(pair[0], noise.rows, "1", "rows whose noise is correlated"),
        "correlation": described(pair, noise.correlation, "1", "correlation of their noise"),
    }
    return {
        PREFIX + name: xr.Variable([PREFIX + str(d) for d in v.dims], v.values, v.attrs)
        for name, v in found.items()
    }


def stored_problem(result: xr.Dataset) -> tuple[LinearProblem, Field] | None:
    """The problem that a map stores and its mean field, or None if it stores none."""
    names = [str(name) for name in result.variables if str(name).startswith(PREFIX)]
    if not names:
        return None
    stored = xr.Dataset({name.removeprefix(PREFIX): result.variables[name] for name in names})
    mean = Field.of(stored.assign_attrs(stored["growth_rate"].attrs))
    nuisances, flows = {}, {}
    for key in (str(key) for key, variable in stored.items() if "width" in variable.attrs):
        name = key.removeprefix("term_")
        nuisances[name] = Nuisance(_matrix(stored, key), float(stored[key].attrs["width"]))
        if f"flow_{name}_0" in stored:
            bands = [stored[f"flow_{name}_{i}"].values for i in range(len(mean.bands))]
            flows[name] = Field(mean.prior, bands)
    problem = LinearProblem(
        mean.prior,
        float(stored["omega_m"]),
        stored["objects"].values,
        _matrix(stored, "matrix"),
        Rays(*(stored[f"ray_{name}"].values for name in _RAYS)),
        stored["values"].values,
        Noise(*(stored[name].values for name in ("variance", "correlated_rows", "correlation"))),
        nuisances,
        flows,
    )
    return problem, mean


def without_problem(result: xr.Dataset) -> xr.Dataset:
    """A map without the variables that only `stored_problem` reads."""
    return result.drop_vars([name for name in result.variables if str(name).startswith(PREFIX)])
