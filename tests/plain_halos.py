"""Snapshots made by hand, and friends of friends in plain SciPy."""

import numpy as np
import xarray as xr
from astropy import units
from astropy.cosmology import FlatLambdaCDM
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from support import periodic

OMEGA_M = 0.3111
DENSITY = OMEGA_M * FlatLambdaCDM(100, 1).critical_density0.to_value(units.Msun / units.Mpc**3)


def snapshot_at(position, box, seed=0):
    """Particles at `position`, in a random order, with random velocities and scattered ids."""
    rng, count = np.random.default_rng(seed), len(position)
    inside = (rng.permutation(position) % box).astype(np.float32)
    inside[inside >= np.float32(box)] = 0
    vector = "particle", "component"
    columns = {
        "position": (vector, inside),
        "velocity": (vector, rng.normal(0, 300, (count, 3)).astype(np.float32)),
        "id": ("particle", rng.choice(2**40, count, replace=False).astype(np.uint64)),
    }
    return xr.Dataset(columns, attrs={"box": box, "scale_factor": 1.0, "omega_m": OMEGA_M})


def clumpy(count, box, seed):
    """Loose and dense clumps, one on a corner, and a chain that crosses most of the box in x."""
    rng, length = np.random.default_rng(seed), 0.2 * box / count ** (1 / 3)
    x = np.arange(0.3 * box, 1.2 * box, 0.9 * length)
    parts = [np.c_[x, np.full((len(x), 2), rng.uniform(0, box, 2))]]
    centre = np.zeros(3)
    while sum(map(len, parts)) < 0.6 * count:
        size, width = rng.integers(10, 90), length * rng.choice([0.15, 0.7, 1.3])
        parts.append(rng.normal(centre, width, (size, 3)))
        centre = rng.choice([rng.uniform(0, box, 3), centre + rng.normal(0, length, 3)])
    parts.append(rng.uniform(0, box, (count - sum(map(len, parts)), 3)))
    return snapshot_at(np.concatenate(parts), box, seed)


def check_against_scipy(halos, snapshot):
    """Assert that `halos`, found with the whole field kept, are those of `snapshot`."""
    ordered, box = snapshot.sortby("id"), snapshot.attrs["box"]
    x, v, ids = ordered["position"].values.astype(float), ordered["velocity"].values, ordered["id"]
    pairs = KDTree(x, boxsize=box).query_pairs(0.2 * box / len(x) ** (1 / 3), output_type="ndarray")
    links = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(len(x), len(x)))
    group = connected_components(links, directed=False)[1]
    _, first, size = np.unique(group, return_index=True, return_counts=True)
    first = np.sort(first[size >= 20])

    np.testing.assert_array_equal(halos["id"], ids[first])
    np.testing.assert_array_equal(halos["particles"], size[group[first]])
    np.testing.assert_allclose(halos["mass"], size[group[first]] * DENSITY * box**3 / len(x), 1e-4)
    for name in ("id", "position", "velocity"):
        np.testing.assert_array_equal(halos[f"field_{name}"], ordered[name][size[group] < 20])
    found = (halos[name].values for name in ("position", "velocity", "radius", "dispersion"))
    for row, position, velocity, radius, dispersion in zip(first, *found, strict=True):
        offset, speeds = periodic(x[group == group[row]] - x[row], box), v[group == group[row]]
        assert abs(periodic(x[row] + offset.mean(axis=0) - position, box)).max() < 1e-6 * box
        assert abs(radius - offset.var(axis=0).sum() ** 0.5) < 1e-6 * box
        assert abs(velocity - speeds.mean(axis=0)).max() < 1e-2
        assert abs(dispersion - speeds.var(axis=0).mean() ** 0.5) < 1e-2
