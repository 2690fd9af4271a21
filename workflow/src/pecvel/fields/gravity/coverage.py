"""What a gravity grid records of the sky that its redshift survey covers."""

import numpy as np
import xarray as xr

from pecvel.core.storage import described
from pecvel.cosmology.frames import sky_angles
from pecvel.fields.gravity.counts import Counts
from pecvel.fields.gravity.footprint import SkyFootprint
from pecvel.fields.gravity.pixels import NSIDE, centres

_MOST_NAMED = 3


def coverage_variables(footprint: SkyFootprint) -> xr.Dataset:
    """`coverage(pixel)`, `magnitude_limit(pixel)` and `sky_fraction`, with the pixels' centres."""
    glon, glat = sky_angles(centres())
    maps = {
        "coverage": (
            footprint.coverage,
            "1",
            "share of the galaxies within the limit that is seen",
        ),
        "magnitude_limit": (footprint.limit, "mag", "magnitude limit; NaN where not observed"),
        "pixel_glon": (glon, "degree", "Galactic longitude of the pixel's centre"),
        "pixel_glat": (glat, "degree", "Galactic latitude of the pixel's centre"),
    }
    found = xr.Dataset(
        {n: described("pixel", v.astype("f4"), *rest) for n, (v, *rest) in maps.items()}
    )
    meaning = f"Galactic HEALPix pixel, NESTED with NSIDE {NSIDE}"
    found["sky_fraction"] = described(
        (), footprint.coverage.mean(), "1", "mean coverage of the sky"
    )
    return found.assign_coords(
        pixel=described("pixel", np.arange(len(glon), dtype="i4"), "1", meaning)
    )


def coverage_verdict(counts: Counts) -> str:
    """Two sentences: the sky and limits of the survey, and the galaxies that were left out."""
    footprint = counts.footprint
    seen = footprint.coverage > 0
    limits, which = np.unique(footprint.limit[seen].round(2), return_inverse=True)
    shares = np.bincount(which, footprint.coverage[seen]) / len(seen)
    if len(limits) == 1:
        depth = f"to magnitude {limits[0]:.2f}"
    elif len(limits) <= _MOST_NAMED:
        parts = [f"{_percent(s)} to magnitude {m:.2f}" for m, s in zip(limits, shares, strict=True)]
        depth = f"{', '.join(parts[:-1])} and {parts[-1]}"
    else:
        depth = f"to magnitudes from {limits[0]:.2f} to {limits[-1]:.2f}"
    masked = " (weighted by its mask)" if footprint.completeness[seen].min() < 1 else ""
    reasons = ", ".join(f"{count:,} {why}" for why, count in counts.left_out.items() if count)
    used, lost = len(counts.cell), sum(counts.left_out.values())
    left_out = f"{lost:,} were left out: {reasons}" if lost else "none was left out"
    return (
        f"The redshift survey covers {_percent(shares.sum())} of the sky{masked}, {depth}. "
        f"Of its {used + lost:,} galaxies, {left_out}."
    )


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%"
