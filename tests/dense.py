"""The Wiener filter the plain way: correlation functions, a full matrix and a direct solve."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import spherical_jn

K = np.concatenate([np.geomspace(1e-4, 0.01, 100)[:-1], np.arange(0.01, 2, 0.002)])
K = np.concatenate([K, np.geomspace(2, 50, 200)])
SEPARATIONS = np.concatenate([np.arange(0, 20, 0.1), np.arange(20, 900, 1.0)])
X = np.maximum(np.outer(SEPARATIONS, K), 1e-6)
J0, J1 = spherical_jn(0, X), spherical_jn(1, X)


def gaussian(radius):
    return np.exp(-0.5 * (K * radius) ** 2)


def sphere(radius):
    return 3 * spherical_jn(1, K * radius) / (K * radius)


class Correlations:
    """Between a field seen through `window` and the field itself, in infinite space."""

    def __init__(self, power, rate, window=1.0):
        def transform(kernel):
            table = np.trapezoid(kernel * power(K) * window, K) / (2 * np.pi**2)
            return lambda r: np.interp(r, SEPARATIONS, table)

        self.along = transform((100 * rate) ** 2 * (J0 - 2 * J1 / X))
        self.across = transform((100 * rate) ** 2 * J1 / X)
        # These converge slowly, and past k = 2 the samples of k are too few to follow the waves.
        damping = np.exp(-((K / 1.5) ** 8))
        self.infall = transform(100 * rate * K * J1 * damping)
        self.density = transform(K**2 * J0 * damping)

    def between(self, a, b):
        """Of the readings u·v + w·δ at points x, each given as (x, u, w)."""
        (x1, u1, w1), (x2, u2, w2) = a, b
        gap = x2[None] - x1[:, None]
        r = np.linalg.norm(gap, axis=-1)
        gap /= np.maximum(r, 1e-9)[..., None]
        c1, c2 = np.einsum("ijk,ik->ij", gap, u1), np.einsum("ijk,jk->ij", gap, u2)
        velocities = self.across(r) * (u1 @ u2.T) + (self.along(r) - self.across(r)) * c1 * c2
        mixed = self.infall(r) * (c1 * w2 - w1[:, None] * c2)
        return velocities + mixed + self.density(r) * np.outer(w1, w2)


class DenseFilter:
    """Each datum is a row of `rows` times the readings at `nodes`, plus noise of `covariance`."""

    def __init__(self, power, rate, nodes, rows, values, covariance):
        self._model, self._nodes, self._rows = (power, rate), nodes, rows
        self.signal = rows @ (rows @ Correlations(power, rate).between(nodes, nodes)).T
        self._factor = cho_factor(self.signal + covariance(self.signal))
        self.weights = cho_solve(self._factor, values)

    def cross(self, points, axis, window):
        """ζ of eq 59, of shape (point, datum)."""
        probes = points, np.broadcast_to(axis, points.shape), np.zeros(len(points))
        return (self._rows @ Correlations(*self._model, window).between(probes, self._nodes).T).T

    def velocity(self, points, window):
        return np.stack([self.cross(points, axis, window) @ self.weights for axis in np.eye(3)], 1)

    def bulk_flow(self, radii):
        return np.concatenate([self.velocity(np.zeros((1, 3)), sphere(r)) for r in radii])

    def explained_variance(self, points, axis, window):
        cross = self.cross(points, axis, window)
        return np.einsum("ij,ji->i", cross, cho_solve(self._factor, cross.T))
