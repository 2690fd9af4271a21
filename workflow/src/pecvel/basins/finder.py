"""From a map to its attractors and repellers, their basins, and what lies in them."""

import numpy as np
import xarray as xr
from scipy.spatial import KDTree

from pecvel import resources
from pecvel.basins.census import LEAVES, Census, census
from pecvel.basins.membership import at_nodes, likeliest, probabilities
from pecvel.basins.settings import KINDS, BasinSettings
from pecvel.basins.streamlines import Watershed, watershed
from pecvel.catalogs.schema import DIMENSION, directions
from pecvel.core.checks import Array, Mask
from pecvel.core.progress import track
from pecvel.core.stamping import stamped
from pecvel.core.storage import described, labels
from pecvel.core.streams import stream
from pecvel.cosmology.frames import unit_vectors
from pecvel.fields.wiener.restated import problem_of
from pecvel.fields.wiener.stored import LinearProblem
from pecvel.mesh.dataset import AXES
from pecvel.reconstruct.landmarks import CLUSTERS, Places

Variables = dict[str, xr.Variable]
_TOLERANCE = 5e-3
"""Of a solve, over the noise in each row. It is far below the scatter of the realisations."""


@stamped("basins")
def make_basins(settings: BasinSettings, map: xr.Dataset, *, seed: int) -> xr.Dataset:
    """The basins of a `map`; docs/basins.md lists the variables."""
    problem, x = problem_of(map)[0], map["x"].values
    need = resources.basin_need(len(x), settings.realizations).memory
    resources.require_memory(need, f"following {settings.realizations} realisations")
    region = data_region(problem, x, settings.gap)
    sheds, cell = _watersheds(settings, problem, x, region, seed), x[1] - x[0]
    found = xr.Dataset(
        {
            "in_data": described(AXES, region, "1", "whether a node lies among the data"),
            "slice_velocity": map["slice_velocity"].sel(plane="SGZ", drop=True),
        },
        {name: map[name] for name in (*AXES, "component")},
        {key: map.attrs[key] for key in ("axes", "landmarks")},
    )
    for kind in KINDS:
        counted = census(sheds.pop(kind), settings.match / cell)
        found = found.assign(_listed(kind, counted, x) | _on_nodes(kind, counted, region, cell))
    places = {"observer": (0.0, 0.0, 0.0)} | (CLUSTERS if map.attrs["landmarks"] else {})
    found = found.assign(_of_objects(found, map)).assign_attrs(smoothing=settings.smoothing)
    return _with_places(found, places | settings.places).load()


def data_region(problem: LinearProblem, x: Array, gap: float) -> Mask:
    """The nodes of the cube `x` that lie in its sphere, and within `gap` of a datum [Mpc/h]."""
    points = np.stack(np.meshgrid(x, x, x, indexing="ij"), axis=-1)
    region = np.linalg.norm(points, axis=-1) < x[-1] - (x[1] - x[0]) / 2
    nearest, _ = KDTree(problem.places()).query(points[region], distance_upper_bound=gap)
    region[region] = np.isfinite(nearest)
    return region


def _watersheds(
    settings: BasinSettings, problem: LinearProblem, x: Array, region: Mask, seed: int
) -> dict[str, list[Watershed]]:
    posterior = problem.posterior(_TOLERANCE * len(problem.values) ** 0.5)
    rng, sheds = stream(seed, "realisations"), {kind: list[Watershed]() for kind in KINDS}
    for _ in track(range(settings.realizations), "realisations"):
        field = posterior.realization(rng).field.smoothed(settings.smoothing)
        velocity, _ = field.on_grid(x.astype(np.float32))
        for kind, sign in KINDS.items():
            sheds[kind].append(watershed(sign * velocity, region))
    return sheds


def _listed(kind: str, counted: Census, x: Array) -> Variables:
    """Each attractor or repeller. Means and scatters are over the realisations that have it."""
    cell, present = x[1] - x[0], np.isfinite(counted.volume)
    found = {
        kind: described(kind, 1 + np.arange(present.shape[1]), "1", f"number of the {kind}"),
        f"{kind}_probability": described(kind, present.mean(axis=0), "1", "chance that it exists"),
    }
    for name, dims, values, units in (
        ("position", (kind, "component"), x[0] + cell * counted.position, "Mpc/h"),
        ("volume", (kind,), cell**3 * counted.volume, "(Mpc/h)^3"),
    ):
        mean, scatter = np.nanmean(values, axis=0), np.nanstd(values, axis=0)
        scatter[present.sum(axis=0) < 2] = np.nan
        found[f"{kind}_{name}"] = described(dims, mean, units, f"mean {name}, where it exists")
        found[f"{kind}_{name}_error"] = described(dims, scatter, units, f"scatter of its {name}")
    return found


def _on_nodes(kind: str, counted: Census, region: Mask, cell: float) -> Variables:
    listed = counted.volume.shape[1]
    planes = [likeliest(p.reshape(len(p), -1), listed) for p in counted.fate.swapaxes(0, 1)]
    best, chance = (np.reshape(part, region.shape) for part in zip(*planes, strict=True))
    leaves = counted.fate == LEAVES
    lost, meaning = leaves[:, region].sum(axis=1) * cell**3, "whose streamlines leave the data"
    return {
        f"{kind}_samples": described(
            ("realization", *AXES), counted.fate, "1", f"{kind}_fate of each node's streamline"
        ),
        f"{kind}_basin": described(AXES, best, "1", f"likeliest {kind}_fate"),
        f"{kind}_basin_probability": described(AXES, chance, "1", f"probability of {kind}_basin"),
        f"{kind}_leaving_volume": described((), lost.mean(), "(Mpc/h)^3", f"volume {meaning}"),
        f"{kind}_leaving_volume_error": described((), lost.std(), "(Mpc/h)^3", "its scatter"),
    }


def _of_objects(basins: xr.Dataset, map: xr.Dataset) -> Variables:
    """The likeliest basins of a map's objects, at their posterior distances."""
    if DIMENSION not in map.dims:
        return {}
    distance = map["posterior_distance"].fillna(map["redshift_distance"]).values
    points = directions(map) * distance[:, None]
    found = {name: map[name].variable for name in ("id", "glon", "glat") if name in map}
    found["distance"] = described(DIMENSION, distance, "Mpc/h", "where the object is put")
    for kind in KINDS:
        for name, own in (("basin", kind), ("basin_probability", f"{kind}_probability")):
            cube = basins[f"{kind}_{name}"]
            values = at_nodes(cube, basins.attrs["axes"], points)
            found[f"object_{own}"] = xr.Variable(DIMENSION, values, cube.attrs)
    return found


def _with_places(basins: xr.Dataset, places: Places) -> xr.Dataset:
    glon, glat, distance = np.transpose(list(places.values()))
    points = unit_vectors(glon, glat) * distance[:, None]
    found = {f"place_{kind}": probabilities(basins, points, kind) for kind in KINDS}
    return basins.assign(found).assign_coords(place=labels("place", places, "name of the place"))
