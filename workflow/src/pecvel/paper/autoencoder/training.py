"""Training one autoencoder, and its estimates in boxes that it has not seen."""

import os
from collections.abc import Callable

import numpy as np
import xarray as xr

from pecvel.core.progress import track
from pecvel.core.stamping import stamped
from pecvel.core.storage import described
from pecvel.core.streams import stream
from pecvel.mesh.dataset import AXES, coordinates, grid_of
from pecvel.mesh.grid import Real
from pecvel.paper.autoencoder.meshes import inputs_of, symmetries
from pecvel.paper.autoencoder.settings import TrainingSettings, require_library

_CHECKS, _WATCHED = 14, 24
"""Points of a learning curve, and the test examples behind each. They steer nothing."""
_FIRST_CHECK = 10


@stamped("autoencoder_training")
def train(
    settings: TrainingSettings, training: xr.Dataset, test: xr.Dataset, *, tracers: str, seed: int
) -> xr.Dataset:
    """The `estimate` of V_z [km/s] in each `test` example, the `learning` curve and the `weights`.

    Each step shows the network one `training` example, turned, mirrored and shifted at random.
    """
    require_library()
    # JAX reads these as it starts. One thread makes the rounding the same on any number of cores.
    os.environ.setdefault("JAX_PLATFORMS", "cpu")
    os.environ.setdefault("PJRT_NPROC", "1")
    from pecvel.paper.autoencoder.learner import Learner

    grid, field = grid_of(training), training.attrs["field"]
    rng = stream(seed, f"autoencoder {field} {tracers}")
    inputs, truth = inputs_of(training, tracers), training["truth"].values[..., None]
    # The control's density is the same everywhere.
    scale, unit = np.array([inputs[..., i].std() or 1 for i in (0, 1)], np.float32), truth.std()
    unseen = inputs_of(test, tracers) / scale
    watched = np.array(
        [grid.smooth(v, settings.smoothing) for v in test["truth"][:_WATCHED].values]
    )
    learner = Learner(grid.gaussian(settings.smoothing), settings.channels, rng)
    checks = np.unique(np.geomspace(_FIRST_CHECK, settings.steps, _CHECKS).round().astype(int))
    curve = []
    for step in track(range(1, settings.steps + 1), f"{field} {tracers} network"):
        example, move = rng.integers(len(truth)), symmetries(grid.size, rng)[rng.integers(16)]
        pair = move(inputs[example]) / scale, move(truth[example]) / unit
        learner.learn(*pair, progress=step / (settings.steps + 1))
        if step in checks:
            found = unit * np.array([learner(one)[..., 0] for one in unseen[:_WATCHED]])
            curve.append(np.sqrt(np.mean((found - watched) ** 2)))
    estimate = [unit * symmetrised(learner, one, rng) for one in track(unseen, "testing")]
    return xr.Dataset(
        {
            "estimate": described(("example", *AXES), estimate, "km/s", "smoothed estimate of V_z"),
            "learning": described("step", curve, "km/s", "rms error in the first test examples"),
            "weights": described("weight", learner.weights(), "1", "weights of the network"),
        },
        coordinates(grid) | {"step": described("step", checks, "1", "training steps taken")},
        {"field": field, "tracers": tracers, "smoothing": settings.smoothing, "watched": _WATCHED},
    )


def symmetrised(estimator: Callable[[Real], Real], inputs: Real, rng: np.random.Generator) -> Real:
    """The mean estimate (x, y, z) over the box's symmetries, which a network obeys only roughly."""
    moves = symmetries(len(inputs), rng)
    return np.mean([move.undo(estimator(move(inputs))) for move in moves], axis=0)[..., 0]
