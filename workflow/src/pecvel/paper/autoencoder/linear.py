"""The linear filters that the autoencoder has to beat."""

import numpy as np
import xarray as xr

from pecvel.cosmology.power import Spectrum
from pecvel.mesh.dataset import grid_of
from pecvel.mesh.grid import Complex, Grid, Real, convolve, to_fourier, to_real
from pecvel.paper.autoencoder.meshes import inputs_of, sums_of
from pecvel.paper.distant.filters import LinearModel, filtered_velocity

_CLUSTERED = {"wiener": "wiener", "wiener_coupled": "wiener_coupled"}


class BestLinear:
    """The filter of least squared error among all that are linear in some meshes.

    The boxes are the same everywhere on average, so it acts mode by mode. Its gains are the
    regression of the `truth` (example, x, y, z) on the `inputs` (example, x, y, z, channel), which
    are a velocity and perhaps a density. It assumes nothing about the field or the noise.
    """

    def __init__(self, grid: Grid, inputs: Real, truth: Real) -> None:
        moments = sum(
            (
                data[..., :, None].conj() * np.c_[data, to_fourier(true)[..., None]][..., None, :]
            ).real
            for data, true in zip(map(_modes, inputs), truth, strict=True)
        )
        pooled = _pooled(grid, np.asarray(moments, float))
        self._gain = (np.linalg.pinv(pooled[..., :-1], hermitian=True) @ pooled[..., -1:])[..., 0]

    def __call__(self, inputs: Real) -> Real:
        """The estimate of V_z from the `inputs` (x, y, z, channel) of one example."""
        return to_real((self._gain * _modes(inputs)).sum(axis=-1))


def _modes(inputs: Real) -> Complex:
    """A density is turned by a quarter of a wave, after which mirror symmetry makes gains real."""
    modes = to_fourier(inputs)
    modes[..., 1:] *= 1j
    return modes


def _pooled(grid: Grid, moments: Real) -> Real:
    """`moments` (kx, ky, kz, ...), summed over the modes that a symmetry makes alike."""
    for axis in (0, 1):
        moments = moments + np.take(moments, -np.arange(grid.size), axis)
    return moments + moments.swapaxes(0, 1)


def linear_estimates(
    training: xr.Dataset, test: xr.Dataset, power: xr.Dataset, tracers: str, smoothing: float
) -> dict[str, Real]:
    """Each filter's V_z [km/s] in the `test` examples, smoothed by `smoothing` [Mpc/h]."""
    grid, field = grid_of(test), test.attrs["field"]
    rate, error = float(power["growth_rate"]), float(test.attrs["distance_error"])
    model = LinearModel(grid, Spectrum.of(power), rate, error)
    known, unseen = inputs_of(training, tracers), inputs_of(test, tracers)
    truth, found = training["truth"].values, {}
    for name, channels in {"best_linear": 2, "best_linear_velocity": 1}.items():
        best = BestLinear(grid, known[..., :channels], truth)
        found[name] = [grid.smooth(best(one[..., :channels]), smoothing) for one in unseen]
    if field == "control":
        gain = model.signal / (model.signal + test.attrs["noise_power"]) * grid.gaussian(smoothing)
        found["wiener"] = [convolve(one[..., 0], gain) for one in unseen]
    else:
        # Where tracers are known to be uniform, r̄(d) = d, and the printed filter is the right one.
        names = {"wiener": "wiener_as_printed"} if field == "gaussian" else _CLUSTERED
        sums = sums_of(test, tracers)
        for name, own in names.items():
            found[name] = [filtered_velocity(own, cells, model, smoothing) for cells in sums]
    return {name: np.array(fields, np.float32) for name, fields in found.items()}
