"""The particle-mesh potential."""

import numpy as np
from mpi4py import MPI

from pecvel.core.jit import kernel
from pecvel.mesh.cloud import Slab, fill_ghosts, fold_ghosts, interior
from pecvel.mesh.grid import Complex, Grid, Real
from pecvel.simulation.particles import Particles
from pecvel.simulation.slabs import SlabFFT, Slabs


def force_slabs(comm: MPI.Intracomm, size: int, box: float) -> Slabs:
    """The slabs of a force mesh of `size` cells a side.

    Its nodes are shifted half a cell, which puts the particle lattice at cell centres. On a
    node, a cloud's response to a small displacement would have a kink.
    """
    return Slabs(comm, Grid(size, box, shift=0.5))


class PoissonSolver:
    """Solves ∇²φ = −δ, so that ∇φ is the acceleration in units of displacement [Mpc/h]."""

    def __init__(self, slabs: Slabs, mesh_factor: int = 1) -> None:
        self._slabs, self._fft = slabs, SlabFFT(slabs)
        self._slab = Slab(slabs.grid, slabs.planes, mesh_factor)
        self._k2 = [k**2 for k in slabs.grid.wavenumbers()]
        self._sharpen = [_influence(k * slabs.grid.spacing) for k in slabs.grid.wavenumbers()]

    def potential(self, particles: Particles) -> Slab:
        """φ [(Mpc/h)²] with its ghosts filled, of particles that have migrated to their slabs.

        The slab is reused by the next call.
        """
        slab, fft = self._slab, self._fft
        (x2, y2, z2), (wx, wy, wz) = self._k2, self._sharpen
        xz2, wxz = x2 + z2, wx * wz / np.float32(particles.side**3)

        def solve(rows: slice, mass: Complex) -> list[Complex]:
            _apply_green(mass, xz2[:, 0], y2[0, rows, 0], wxz[:, 0], wy[0, rows, 0])
            return [mass]

        slab.flat.fill(0)
        slab.deposit(particles["position"])
        self._slabs.fold_ghosts(slab)
        field = fft.overlay(slab)
        for plane, modes in zip(slab.own, field, strict=True):
            fold_ghosts(plane)
            modes[...] = fft.to_modes(interior(plane))
        fft.apply(solve, [field], [field])
        for plane, modes in zip(slab.own, field, strict=True):
            fft.to_plane(modes.copy(), out=interior(plane))
            fill_ghosts(plane)
        self._slabs.fill_ghosts(slab)
        return slab


@kernel
def _apply_green(modes: Complex, xz2: Real, y2: Real, wxz: Real, wy: Real) -> None:
    """Multiply `modes` by the product of the windows, over the sum of the squared wavenumbers."""
    for i in range(len(xz2)):
        for j in range(len(y2)):
            line, k2, window = modes[i, j], xz2[i], wxz[i]
            for k in range(len(line)):
                total = k2[k] + y2[j]
                factor = window[k] * wy[j] / total if total > 0 else np.float32(0)
                line[k] = np.complex64(complex(line[k].real * factor, line[k].imag * factor))


def _influence(phase: Real) -> Real:
    """One axis's correction for the deposit and the gather, at `phase` = k × cell.

    It is W²/(ΣW²)², the sum running over aliases, as in Hockney and Eastwood's optimal
    influence function. That undoes both windows on large scales, without amplifying aliases.
    """
    window = np.sinc(phase / (2 * np.pi)) ** 2
    return (window / (1 - 2 / 3 * np.sin(phase / 2) ** 2)) ** 2
