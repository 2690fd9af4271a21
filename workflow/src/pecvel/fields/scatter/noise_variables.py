"""The stored variables that say how well a model describes its catalogue."""

from collections.abc import Sequence

import numpy as np
import xarray as xr
from scipy.spatial import KDTree

from pecvel.core.checks import Array
from pecvel.core.measured import with_error
from pecvel.core.storage import described, labels
from pecvel.cosmology.frames import even_directions
from pecvel.fields.scatter.model import Noise

_PER_PATCH, _PATCHES = 5, (12, 200)


def noise_variables(noise: Noise, surveys: Sequence[str]) -> dict[str, xr.Variable]:
    """`error_scale`, `sample_error_scale(sample)` and `outlier_share`; a NaN error means given."""
    scale, error = noise.error_scale
    weight = np.nan_to_num((scale / error) ** 2, nan=1.0)
    overall = np.exp(np.average(np.log(scale), weights=weight))
    pair = overall, overall * np.sum((scale / error) ** 2) ** -0.5
    return {
        "sample": labels("sample", surveys, "survey with a zero point of its own"),
        **with_error("error_scale", (), pair, "1", "fitted over stated distance errors"),
        **with_error(
            "sample_error_scale", ["sample"], np.c_[scale, error], "1", "the same, by survey"
        ),
        **with_error("outlier_share", (), noise.outlier_share, "1", "share of outliers"),
    }


def sky_coverage(direction: Array) -> dict[str, xr.Variable]:
    """`sky_fraction`: the share of equal patches of sky that hold any of these unit vectors.

    The patches are so large that an even survey leaves under one in a hundred empty.
    """
    patches = even_directions(int(np.clip(len(direction) // _PER_PATCH, *_PATCHES)))
    share = len(np.unique(KDTree(patches).query(direction)[1])) / len(patches)
    return {"sky_fraction": described((), share, "1", "share of the sky that has objects")}
