"""A check of a snapshot: its power spectrum beside theory, and a slice of its density."""

import numpy as np
import xarray as xr

from pecvel.core.progress import track
from pecvel.core.settings import Model
from pecvel.core.stamping import stamped
from pecvel.core.storage import Chunks, described
from pecvel.cosmology.power import Spectrum
from pecvel.mesh.cloud import Slab
from pecvel.mesh.dataset import coordinates
from pecvel.mesh.grid import Grid
from pecvel.mesh.spectra import Shells, density_modes
from pecvel.simulation.limits import VALIDATION_MESH

_SLICE_THICKNESS = 10.0
_SHELLS = 32


@stamped("validation")
def validate(settings: Model, snapshot: xr.Dataset, power: xr.Dataset) -> xr.Dataset:
    """`power(k)` up to half the Nyquist frequency, theory in the same shells, `density(x, y)`."""
    count = snapshot.sizes["particle"]
    grid = Grid(min(round(count ** (1 / 3)), VALIDATION_MESH), float(snapshot.attrs["box"]))
    slab = Slab(grid)
    for chunk in track(Chunks(snapshot, ["position"]), "density"):
        slab.deposit(chunk["position"])
    counts = slab.total()
    del slab
    layers = int(np.clip(round(_SLICE_THICKNESS / grid.spacing), 1, grid.size))
    density = counts[:, :, :layers].mean(axis=2) * grid.size**3 / count

    fundamentals = np.unique(np.rint(np.geomspace(1, grid.size / 4, _SHELLS)))
    shells = Shells(grid, np.append(0.5, fundamentals + 0.5) * 2 * np.pi / grid.box)
    modes = density_modes(grid, counts)
    measured = shells.cross_power(modes, modes)
    variables = {
        "power": described("k", measured, "(Mpc/h)^3", "matter power of the snapshot"),
        "modes": described("k", shells.modes, "1", "modes in the shell"),
        "density": described(("x", "y"), density, "1", "density over the mean, in a slice"),
    }
    for key, source in {"linear": "power", "halofit": "halofit"}.items():
        if source in power:
            theory = shells.average(Spectrum.of(power, source))
            variables[key] = described("k", theory, "(Mpc/h)^3", f"{key} power over the shell")
    coords = coordinates(grid, "xy")
    coords["k"] = described("k", shells.k, "h/Mpc", "mean wavenumber of the shell")
    return xr.Dataset(variables, coords, {"slice_thickness": layers * grid.spacing})
