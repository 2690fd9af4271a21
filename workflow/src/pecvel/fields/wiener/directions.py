"""Conjugate gradients that keep their search directions, within a solve and for the next.

A survey measures a few long waves very well, which gives its covariance a few large eigenvalues.
In float32, plain conjugate gradients lose the directions that remove those and must find them
again and again. Kept directions deflate them for good, so they are a preconditioner that grows with
every iteration, and that all right-hand sides share.
"""

from collections.abc import Callable

import numpy as np

from pecvel.core.checks import Array

MOST_ITERATIONS = 3000
MOST_KEPT = 256
MOST_BYTES = 2**29
_SWEEP = 6
"""Iterations between passes along all the kept directions."""


class Directions:
    """Solves A x = b for a symmetric, positive definite A with `size` rows."""

    def __init__(self, size: int) -> None:
        # Were the whole space spanned, a new direction would be nothing but rounding errors.
        room = max(min(MOST_KEPT, size // 2, MOST_BYTES // (8 * max(size, 1))), 1)
        # Orthonormal under A, and their products with it. Rows cost no memory until written.
        self._directions = np.empty((room, size), np.float32)
        self._images = np.empty((room, size), np.float32)
        self._count = 0

    def _keep(self, direction: Array, image: Array) -> None:
        # Once full, the last row holds the latest direction, which is all that the method needs.
        row = min(self._count, len(self._images) - 1)
        self._directions[row], self._images[row] = direction, image
        self._count = row + 1

    def solve(
        self, multiply: Callable[[Array], Array], b: Array, tolerance: float
    ) -> tuple[Array | None, int]:
        """x to a residual of norm `tolerance`, or None if that fails; and the products with A.

        `multiply` applies A, which must be the same in every call.
        """
        # A direction that is about to be replaced would spoil the conjugacy of those after it.
        self._count = min(self._count, len(self._images) - 1)
        x, residual = np.zeros(len(b)), np.array(b, float)
        for iteration in range(MOST_ITERATIONS):
            directions, images = self._directions[: self._count], self._images[: self._count]
            # Only the newest direction has anything to add, but for rounding errors.
            first = -1 if iteration % _SWEEP else 0
            shares = directions[first:] @ np.float32(residual)
            x += shares @ directions[first:]
            residual -= shares @ images[first:]
            if np.linalg.norm(residual) <= tolerance:
                return x, iteration
            direction = residual - (images @ np.float32(residual)) @ directions
            image = multiply(direction)
            if not (curvature := direction @ image) > 0:
                break
            self._keep(direction / np.sqrt(curvature), image / np.sqrt(curvature))
        return None, iteration + 1
