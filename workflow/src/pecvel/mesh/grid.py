"""Geometry of a periodic cubic mesh, and its Fourier transform on one process."""

from dataclasses import dataclass
from typing import Any

import ducc0
import numpy as np
from numpy.typing import NDArray

Real = NDArray[np.floating[Any]]
Complex = NDArray[np.complexfloating[Any, Any]]


@dataclass(frozen=True)
class Grid:
    """`size`³ nodes in a box of side `box` [Mpc/h]; node i lies at (i − `shift`) cells."""

    size: int
    box: float
    shift: float = 0.0

    @property
    def spacing(self) -> float:
        """The side of a cell [Mpc/h]."""
        return self.box / self.size

    @property
    def nyquist(self) -> float:
        """The largest wavenumber along an axis [h/Mpc]."""
        return np.pi / self.spacing

    def nodes(self) -> NDArray[np.float64]:
        """Node coordinates along one axis [Mpc/h]."""
        return (np.arange(self.size) - self.shift) * self.spacing

    def wavenumbers(self) -> tuple[Real, Real, Real]:
        """kx, ky and kz [h/Mpc], shaped to broadcast over the result of `to_fourier`."""
        k = (2 * np.pi * np.fft.fftfreq(self.size, self.spacing)).astype(np.float32)
        return k[:, None, None], k[None, :, None], np.abs(k[None, None, : self.size // 2 + 1])

    def k_squared(self) -> Real:
        """|k|² [(h/Mpc)²] of every mode."""
        kx, ky, kz = self.wavenumbers()
        return kx**2 + ky**2 + kz**2

    def squared_indices(self) -> list[NDArray[np.intp]]:
        """`wavenumbers` squared, in squared fundamentals. Their sum indexes a table of |k|."""
        return [
            np.rint(k * self.box / (2 * np.pi)).astype(np.intp) ** 2 for k in self.wavenumbers()
        ]

    def tabulated_k(self) -> NDArray[np.float64]:
        """|k| [h/Mpc] for every possible sum of `squared_indices`."""
        return 2 * np.pi / self.box * np.sqrt(np.arange(3 * (self.size // 2) ** 2 + 1))

    def multiplicity(self) -> Real:
        """How many modes of the full transform each kz of the real one stands for."""
        count = np.full(self.size // 2 + 1, 2, np.float32)
        count[[0, -1]] = 1
        return count

    def gaussian(self, radius: float) -> Real:
        """The transform of a Gaussian of standard deviation `radius` [Mpc/h]."""
        x, y, z = (np.exp(-0.5 * (k * radius) ** 2) for k in self.wavenumbers())
        return x * y * z

    def cloud_window(self) -> Real:
        """The transform of the cloud-in-cell kernel."""
        x, y, z = (np.sinc(k / (2 * self.nyquist)) ** 2 for k in self.wavenumbers())
        return x * y * z

    def smooth(self, field: Real, radius: float) -> Real:
        """`field` convolved with a Gaussian of standard deviation `radius` [Mpc/h]."""
        return convolve(field, self.gaussian(radius))

    def z_derivative(self) -> Complex:
        """The transform of ∂/∂z [h/Mpc]; zero at the Nyquist frequency, where it is ambiguous."""
        derivative = 1j * self.wavenumbers()[2]
        derivative[..., -1] = 0
        return derivative


def to_fourier(field: Real, axes: tuple[int, ...] = (0, 1, 2)) -> Complex:
    """The real transform of a cube, scaled so that the zero mode is the mean."""
    return ducc0.fft.r2c(field, axes, inorm=2)


def to_real(modes: Complex, axes: tuple[int, ...] = (0, 1, 2)) -> Real:
    """The inverse of `to_fourier`. It destroys `modes`."""
    return ducc0.fft.c2r(modes, axes, len(modes), forward=False, allow_overwriting_input=True)


def convolve(field: Real, transfer: Real | Complex, axes: tuple[int, ...] = (0, 1, 2)) -> Real:
    """A periodic `field` with each mode multiplied by `transfer`, which varies along `axes`."""
    modes = to_fourier(field, axes)
    modes *= transfer
    return to_real(modes, axes)
