"""What constrained simulations of one map have in common: their mean fields and their clusters."""

import numpy as np
import xarray as xr
from scipy.spatial import KDTree

from pecvel.catalogs.schema import directions
from pecvel.core.checks import Array
from pecvel.core.settings import Model
from pecvel.core.stamping import stamped
from pecvel.core.storage import Chunks, described, labels
from pecvel.core.units import HUBBLE
from pecvel.cosmology.distances import comoving_distance
from pecvel.cosmology.frames import from_supergalactic, supergalactic_rotation, unit_vectors
from pecvel.fields.wiener.restated import problem_of
from pecvel.mesh.dataset import AXES
from pecvel.reconstruct.landmarks import CLUSTERS, peaks, supergalactic_positions

SPHERE = 8.0
"""The radius [Mpc/h] in which the density around a cluster is measured."""
SEARCH = 12.0
"""The heaviest halo within this distance [Mpc/h] of a cluster is taken to be that cluster."""
HALF_THICKNESS = 15.0
"""Of the slab about the supergalactic plane that is drawn [Mpc/h]."""
_HALF_WIDTH, _PIXELS = 110.0, 220
_CLUSTERS = CLUSTERS | {"Leo": (234.8, 73.0, 68)}
_FIELDS = ("density", "velocity")


@stamped("constrained_view")
def view_of(
    settings: Model, map: xr.Dataset, snapshot: xr.Dataset, halos: xr.Dataset, fields: xr.Dataset
) -> xr.Dataset:
    """What an ensemble keeps of one `snapshot` that a `map` constrained, about its observer.

    `halos` and `fields` are the snapshot's `halos.nc` and `truth.nc`.
    """
    known = supergalactic_positions(_CLUSTERS) if map.attrs["landmarks"] else peaks(map)
    names = sorted(known, key=lambda name: float(np.linalg.norm(known[name])))
    places, centre = np.array([known[name] for name in names]), snapshot.attrs["observer"]
    turn = from_supergalactic(snapshot.attrs["axes"])
    found = _matter(snapshot, places, turn)
    found |= _halos((halos["position"].values - centre) @ turn, halos["mass"].values, places)
    nodes = {x: fields[x].variable.copy(data=fields[x].values - centre[0]) for x in AXES}
    found["velocity"] = fields["velocity"].variable
    found["density"] = described(AXES, fields["density"].values - 1, "1", "density contrast")
    pair = ("cluster", "sg_component")
    return xr.Dataset(
        found,
        nodes
        | {
            "component": fields["component"],
            "cluster": labels("cluster", names, "name of the cluster"),
            "sg_component": labels("sg_component", AXES, "supergalactic axis"),
            "cluster_position": described(pair, places, "Mpc/h", "where the cluster is seen"),
        },
        {key: snapshot.attrs[key] for key in ("axes", "box")},
    )


def _matter(snapshot: xr.Dataset, places: Array, turn: Array) -> dict[str, xr.Variable]:
    """The density around supergalactic `places`, and in the slab."""
    box = float(snapshot.attrs["box"])
    edges = np.linspace(-1, 1, _PIXELS + 1) * min(_HALF_WIDTH, 0.4 * box)
    near, slab, mean = np.zeros(len(places)), 0, snapshot.sizes["particle"] / box**3
    for chunk in Chunks(snapshot, ["position"]):
        x, y, z = turn.T.astype(np.float32) @ (chunk["position"] - np.float32(box / 2)).T
        for index, (a, b, c) in enumerate(places):
            cut = np.flatnonzero(np.abs(z - c) < SPHERE)
            near[index] += np.sum(
                (x[cut] - a) ** 2 + (y[cut] - b) ** 2 + (z[cut] - c) ** 2 < SPHERE**2
            )
        within = np.abs(z) < HALF_THICKNESS
        slab += np.histogram2d(x[within], y[within], [edges, edges])[0]
    near /= mean * 4 / 3 * np.pi * SPHERE**3
    slab /= mean * 2 * HALF_THICKNESS * (edges[1] - edges[0]) ** 2
    pixels, meaning = (edges[1:] + edges[:-1]) / 2, "density over the mean"
    return {
        "cluster_density": described("cluster", near, "1", f"{meaning} in {SPHERE:g} Mpc/h"),
        "slab": described(("sgx", "sgy"), np.float32(slab), "1", f"{meaning} in the slab"),
        **{name: described(name, pixels, "Mpc/h", name.upper()) for name in ("sgx", "sgy")},
    }


def _halos(position: Array, mass: Array, places: Array) -> dict[str, xr.Variable]:
    """The heaviest halo near each of the `places`; of mass 0 and at NaN where there is none."""
    lists = KDTree(position).query_ball_point(places, SEARCH)
    rows = [max(near, key=mass.__getitem__, default=-1) for near in lists]
    at = np.vstack([position, np.full(3, np.nan)])[rows]
    return {
        "halo_mass": described("cluster", np.append(mass, 0)[rows], "Msun/h", "mass of its halo"),
        "halo_position": described(("cluster", "sg_component"), at, "Mpc/h", "place of its halo"),
    }


@stamped("constrained_ensemble")
def make_ensemble(settings: Model, map: xr.Dataset, *views: xr.Dataset) -> xr.Dataset:
    """The mean fields of some results of `view_of`, and each one's clusters and slab."""
    each = xr.concat([view.drop_vars(_FIELDS) for view in views], "draw", data_vars="all")
    found: dict[str, xr.Variable] = {}
    for name in _FIELDS:
        cubes = [view[name].variable for view in views]
        # One at a time, and `compute` keeps no copy, so that any number of draws fits in memory.
        mean = sum((cube.compute() for cube in cubes[1:]), cubes[0].compute()) / len(cubes)
        squares = sum(((cube.compute() - mean) ** 2 for cube in cubes), 0 * mean)
        scatter = (squares / (len(cubes) - 1 or np.nan)) ** 0.5
        mean.attrs = dict(cubes[0].attrs)
        scatter.attrs = mean.attrs | {"long_name": f"scatter of {name} among the draws"}
        found |= {name: mean, f"{name}_error": scatter}
    x, y, z = _galaxies(map).T
    within = np.abs(z) < HALF_THICKNESS
    for name, values in (("sgx", x), ("sgy", y)):
        meaning = f"{name.upper()} of a real galaxy in the slab"
        found[f"galaxy_{name}"] = described("slab_galaxy", values[within], "Mpc/h", meaning)
    return (
        each.assign(found)
        .drop_attrs(deep=False)
        .assign_attrs({key: each.attrs[key] for key in ("axes", "box")})
    )


def _galaxies(map: xr.Dataset) -> Array:
    """The supergalactic positions [Mpc/h] of a map's redshift survey, or else of its objects.

    A group's members are at its mean redshift, less the map's velocity there.
    """
    if "survey_cz" not in map:
        return (
            directions(map) @ supergalactic_rotation().T * map["posterior_distance"].values[:, None]
        )
    problem, flow = problem_of(map)
    assert flow is not None
    toward = unit_vectors(map["survey_glon"].values, map["survey_glat"].values)
    group, cz = map["survey_group"].values, map["survey_cz"].values
    mean = np.bincount(group, cz)[group] / np.bincount(group)[group]
    s = comoving_distance(np.maximum(np.where(group > 0, mean, cz), 0), problem.omega_m)
    near = s < problem.prior.levels[0].far
    speed = flow.smoothed(map.attrs["smoothing"]).radial_velocity(
        toward[near] * s[near, None], "galactic"
    )
    return toward[near] @ supergalactic_rotation().T * (s[near] - speed / HUBBLE)[:, None]
