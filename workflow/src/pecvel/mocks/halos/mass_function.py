"""The halos' abundance by mass, beside the friends-of-friends fit of Watson et al. (2013)."""

import numpy as np
import xarray as xr
from scipy.integrate import cumulative_trapezoid

from pecvel.core.checks import Array
from pecvel.core.settings import Model
from pecvel.core.stamping import stamped
from pecvel.core.storage import described
from pecvel.core.units import CRITICAL_DENSITY
from pecvel.cosmology.growth import Growth
from pecvel.cosmology.power import Spectrum

_BINS_PER_DECADE = 4


def fitted_abundance(edges: Array, spectrum: Spectrum, omega_m: float, a: float = 1.0) -> Array:
    """Halos per (Mpc/h)³ between the masses `edges` [M☉/h], at scale factor `a`.

    This is equation 12 of Watson et al. (2013, MNRAS 433, 1230), for a linking length of 0.2.
    """
    density, mass = CRITICAL_DENSITY * omega_m, np.geomspace(edges[0], edges[-1], 400)
    radii = np.cbrt(3 * mass / (4 * np.pi * density))
    # Rounding leaves some codes' last snapshot a little past today.
    growth = Growth(omega_m).at(min(a, 1)).first
    sigma = growth * np.array([spectrum.sigma(radius) for radius in radii])
    multiplicity = 0.282 * ((1.406 / sigma) ** 2.163 + 1) * np.exp(-1.210 / sigma**2)
    # Summed from the heavy end, where the halos are too few to survive a subtraction.
    heavier = cumulative_trapezoid(
        (multiplicity * density / mass)[::-1], np.log(sigma[::-1]), initial=0
    )
    return -np.diff(np.interp(np.log(edges), np.log(mass), heavier[::-1]))


@stamped("mass_function")
def mass_function(settings: Model, halos: xr.Dataset, power: xr.Dataset) -> xr.Dataset:
    """The `count` of halos in bins of `mass`, and the number that the fit has `expected`.

    The fit was made to masses of N (1 − N^−0.6) particles, which allows for the chance links in a
    group of N (Warren et al. 2006). `expected_corrected` is its number for bins so corrected.
    """
    attrs, mass = halos.attrs, halos["mass"].values
    least, particle = attrs["least_mass"], attrs.get("particle_mass")
    first, last = _BINS_PER_DECADE * np.log10([least, mass.max(initial=2 * least)])
    steps = np.arange(np.ceil(first + 0.5), max(np.floor(last), np.ceil(first)) + 2)
    edges = np.append(least, 10 ** (steps / _BINS_PER_DECADE))
    if particle:
        # Masses come in whole particles, so a bin must end halfway between two.
        edges = particle * (np.ceil(edges / particle - 1e-6) - 0.5)

    def expected(edges: Array, meaning: str) -> xr.Variable:
        fit = fitted_abundance(edges, Spectrum.of(power), attrs["omega_m"], attrs["scale_factor"])
        return described("mass", fit * attrs["box"] ** 3, "1", meaning)

    variables = {
        "count": described("mass", np.histogram(mass, edges)[0], "1", "halos in the bin"),
        "expected": expected(edges, "halos that the fit puts in the bin"),
        "width": described("mass", np.diff(np.log(edges)), "1", "width of the bin in ln M"),
    }
    if particle:
        corrected = edges * (1 - (edges / particle) ** -0.6)
        variables["expected_corrected"] = expected(corrected, "the same, for corrected masses")
    middle = described("mass", np.sqrt(edges[1:] * edges[:-1]), "Msun/h", "middle of the bin")
    return xr.Dataset(variables, {"mass": middle}, {"box": attrs["box"]})
