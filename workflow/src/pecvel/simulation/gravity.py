"""The particle-mesh potential."""

import numpy as np
from mpi4py import MPI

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

    def __init__(self, slabs: Slabs) -> None:
        self._slabs, self._fft = slabs, SlabFFT(slabs)
        self._slab = Slab(slabs.grid, slabs.planes)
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
            k2 = xz2 + y2[:, rows]
            if rows.start == 0:
                k2[0, 0, 0] = np.inf
            mass *= wxz * wy[:, rows] / k2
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


def _influence(phase: Real) -> Real:
    """One axis's correction for the deposit and the gather, at `phase` = k × cell.

    It is W²/(ΣW²)², the sum running over aliases, as in Hockney and Eastwood's optimal
    influence function. That undoes both windows on large scales, without amplifying aliases.
    """
    window = np.sinc(phase / (2 * np.pi)) ** 2
    return (window / (1 - 2 / 3 * np.sin(phase / 2) ** 2)) ** 2
