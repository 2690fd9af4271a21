"""The clusters of an ensemble of constrained simulations, as a Markdown page."""

import numpy as np
import xarray as xr

from pecvel.constrained.ensemble import SEARCH, SPHERE
from pecvel.core.checks import Array
from pecvel.core.markdown import paragraphs, table

_HEADER = ["cluster", "seen at", "found at", "miss", "mass [10¹⁴ M☉/h]", "density", "draws over 2"]


def _spread(values: Array) -> str:
    return f"{np.median(values):.1f} ({values.min():.1f} to {values.max():.1f})"


def _row(cluster: xr.Dataset) -> list[str]:
    seen, density = cluster["cluster_position"].values, cluster["cluster_density"].values
    found = cluster["halo_position"].dropna("draw").values
    place = "{:z.0f}, {:z.0f}, {:z.0f}".format
    return [
        str(cluster["cluster"].values),
        place(*seen).replace("-", "−"),
        place(*found.mean(axis=0)).replace("-", "−") if len(found) else "–",
        f"{np.median(np.linalg.norm(found - seen, axis=1)):.0f}" if len(found) else "–",
        _spread(cluster["halo_mass"].values / 1e14),
        _spread(density),
        str(np.sum(density > 2)),
    ]


def page(data: xr.Dataset) -> str:
    """A table of where each cluster was found, and how heavy."""
    return paragraphs(
        f"# Clusters in {data.sizes['draw']} constrained simulations",
        f"Positions are supergalactic, in Mpc/h. A cluster is found as the heaviest halo within "
        f"{SEARCH:g} Mpc/h of where it is seen, and `miss` is the median distance between the two. "
        f"`density` is that within {SPHERE:g} Mpc/h of where it is seen, over the mean. Masses and "
        "densities are medians over the draws, with their ranges.",
        table(_HEADER, (_row(data.sel(cluster=name)) for name in data["cluster"].values)),
    )
