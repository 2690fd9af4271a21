"""Boxes of halos and field particles at random places, with a realistic range of masses."""

import numpy as np
import xarray as xr

OMEGA_M = 0.3


def halo_box(mass, box, field=0, seed=0):
    """Halos of the given masses [M☉/h] and `field` particles, laid out as in halos.nc."""
    rng, variables = np.random.default_rng(seed), {"mass": ("halo", np.asarray(mass, float))}
    ids = rng.permutation(len(mass) + field).astype(np.uint64)
    for dim, prefix, own in (("halo", "", ids[field:]), ("field", "field_", ids[:field])):
        vectors = rng.uniform(0, box, (len(own), 3)), rng.normal(0, 300, (len(own), 3))
        variables[prefix + "id"] = dim, own
        for name, values in zip(("position", "velocity"), vectors, strict=True):
            variables[prefix + name] = (dim, "component"), values.astype(np.float32)
    return xr.Dataset(variables, attrs={"box": box, "omega_m": OMEGA_M})


def masses(box, least):
    """Those above `least` for n(>M) = 4.5e-3 (M/1e12)^−0.9 exp(−M/3e14) per (Mpc/h)³."""
    table = np.geomspace(3e15, least, 500)
    number = box**3 * 4.5e-3 * (table / 1e12) ** -0.9 * np.exp(-table / 3e14)
    return np.interp(np.arange(0.5, number[-1]), number, table)
