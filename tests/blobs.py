"""A universe of Gaussian clumps and voids, whose flow follows from Gauss's law in closed form."""

import numpy as np
from scipy.special import gammainc

from sky import moving

CELL, SIGMA8 = 8.0, 0.9
"""The grid's cell [Mpc/h], and its galaxies' σ8."""
GRID = {"cell": CELL, "reach": 100, "galaxy_sigma8": SIGMA8, "noise_power": 100}
_SCALE = 30.0
# Of two sizes, or the velocity would be a multiple of the density's gradient.
_CENTRES = np.array([[30, 3, 2], [-32, -2, 4], [3, 45, -5], [-4, -42, 6], [2, 5, 48], [5, -3, -45]])
_PEAKS, _WIDTHS = np.array([1.0, -0.8, 0.8, 0.8, -0.7, -0.7]), np.array([24, 24, 11, 11, 11, 11])


def density(points):
    squared = np.sum((points[..., None, :] - _CENTRES) ** 2, axis=-1)
    return np.exp(-squared / (2 * _WIDTHS**2)) @ _PEAKS


def radial_velocity(points):
    """In km/s, for β = 1."""
    offset = _CENTRES - points[:, None]
    gap = np.linalg.norm(offset, axis=-1)
    mass = _PEAKS * (2 * np.pi * _WIDTHS**2) ** 1.5 * gammainc(1.5, gap**2 / (2 * _WIDTHS**2))
    velocity = 100 * np.einsum("gb,gbc->gc", mass / (4 * np.pi * gap**3), offset)
    return np.sum(velocity * points, axis=1) / np.linalg.norm(points, axis=1)


def write_grid(path, contrast=density):
    """A .npy grid with cells of `CELL`, which reaches 120 Mpc/h."""
    np.save(path, contrast(CELL * (np.moveaxis(np.indices((31, 31, 31)), 0, -1) - 15)))
    return path


def galaxies(count, rng, contrast=density, most=1.2):
    """Positions that trace a `contrast`, which stays below `most`, and thin out smoothly."""
    points = rng.normal(0, _SCALE, (round(2 * (1 + most) * count), 3))
    seen = (1 + most) * rng.random(len(points)) < 1 + contrast(points)
    return points[seen][:count]


def survey(beta, count=1000, sigma_v=80.0, mu_err=0.03):
    """A table so precise that no method has a Malmquist bias. Its noise is the same for any β."""
    rng = np.random.default_rng(1)
    points = galaxies(count, rng)
    v = beta * radial_velocity(points) + rng.normal(0, sigma_v, count)
    return moving(points, v, rng.normal(0, mu_err, count), mu_err)
