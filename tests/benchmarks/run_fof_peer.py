"""A peer's friends of friends on a snapshot. It reads only positions, and only counts members."""

import sys

import netCDF4
import numpy as np


def kdcount(position, box):
    from kdcount import KDTree

    tree = KDTree(position, boxsize=box)
    return tree.root.fof(0.2 * box / len(position) ** (1 / 3))


def yt(position, box):
    from yt_astro_analysis.halo_analysis.halo_finding.fof.EnzoFOF import RunFOF

    axes = (position[:, axis].astype(float) / box for axis in range(3))
    group = RunFOF(*axes, 0.2 / len(position) ** (1 / 3))
    return group[group >= 0]


if __name__ == "__main__":
    with netCDF4.Dataset(sys.argv[2]) as file:
        file.set_auto_mask(False)
        groups = {"kdcount": kdcount, "yt": yt}[sys.argv[1]](file["position"][:], float(file.box))
    sizes = np.bincount(groups)
    print(np.count_nonzero(sizes >= 20), sizes[sizes >= 20].sum())
