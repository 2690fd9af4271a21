"""Surveys of a Gaussian flow with known H0 and σ_v, and the public catalogues if they are here."""

import os
from contextlib import contextmanager
from functools import cache, partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from threading import Thread

import numpy as np
import pytest
import xarray as xr
from astropy.coordinates import angular_separation
from astropy.cosmology import FlatLambdaCDM

from pecvel.catalogs.schema import make_catalog
from pecvel.cosmology.frames import sky_angles
from pecvel.fields.wiener.field import Field
from pecvel.fields.wiener.prior import Prior
from pecvel.reconstruct.mapping import make_map
from pecvel.reconstruct.settings import MapSettings
from support import toy_spectrum

SPECTRUM, RATE, H0, C = toy_spectrum(), 0.52, 72.0, 299792.458
POWER = xr.Dataset(
    {"power": ("k", SPECTRUM.power), "growth_rate": RATE}, {"k": SPECTRUM.k}, {"omega_m": 0.3}
)
SMALL = {"radius": 150, "cell": 10, "realizations": 0}
FLAWS = ("outliers", "one-sided outliers", "halved errors", "doubled errors")
RULE = "-" * 80
CF4_BYTES = f"""Byte-by-byte Description of file: table4.dat
{RULE}
   Bytes Format Units   Label   Explanations
{RULE}
   1-  7  I7    ---     1PGC    Group
   9- 14  F6.3  mag     DMzp    Modulus
  16- 20  F5.3  mag     e_DMzp  Its error
  40- 44  I5    km/s    V3k     Redshift
 102-109  F8.4  deg     GLON    Longitude
 111-118  F8.4  deg     GLAT    Latitude
{RULE}
"""


def public(name):
    if "PECVEL_DATA" not in os.environ:
        pytest.skip("PECVEL_DATA does not name the folder of public catalogues")
    return Path(os.environ["PECVEL_DATA"], name)


@contextmanager
def serving(folder):
    """The loopback address at which `folder` stands in for CDS."""
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as http:
        Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{http.server_port}"
        finally:
            http.shutdown()


def solar_doppler(glon, glat):
    """The factor by which the Sun's motion changes 1 + z, and with it a luminosity distance."""
    apex = np.radians([264.021, 48.253])
    return 1 - 369.82 / C * np.cos(angular_separation(np.radians(glon), np.radians(glat), *apex))


def gaussian_survey(count, seed, sigma_v=200.0, mu_err=0.3, cz=None):
    """A table as the reader gives it, with `true_` variables, and the field that moves it.

    `cz` may give the cosmological redshifts, of at most 15,000 km/s.
    """
    rng = np.random.default_rng(seed)
    prior = Prior(SPECTRUM, RATE, 150, 10)
    field = Field(prior, prior.draw(rng))
    z = (300 + 12_000 * rng.beta(1.6, 2.2, count) if cz is None else cz) / C
    r = FlatLambdaCDM(100, 0.3).comoving_distance(z).value
    points = rng.normal(size=(count, 3))
    points *= (r / np.linalg.norm(points, axis=1))[:, None]
    unresolved = prior.velocity_variance() - prior.resolved_variance(r, 0)
    v = field.radial_velocity(points) + rng.normal(0, np.sqrt(sigma_v**2 + unresolved))
    return moving(points, v, rng.normal(0, mu_err, count), mu_err, z), field


def moving(points, v, error, mu_err, z=None):
    """The table of galaxies at `points` [Mpc/h], with radial velocities `v` and this `error` [mag].

    `z` may give their cosmological redshifts.
    """
    r, (glon, glat) = np.linalg.norm(points, axis=1), sky_angles(points)
    if z is None:
        z = np.linspace(0, 0.1, 2000)
        z = np.interp(r, FlatLambdaCDM(100, 0.3).comoving_distance(z).value, z)
    luminosity = r * 100 / H0 * (1 + z) * (1 + v / C) ** 2 * solar_doppler(glon, glat)
    return make_catalog(
        glon=glon,
        glat=glat,
        cz_cmb=C * ((1 + z) * (1 + v / C) - 1),
        mu=5 * np.log10(luminosity) + 25 + error,
        mu_err=mu_err,
        true_distance=r,
        true_velocity=v,
    )


def selected_survey(count, seed, relation, mu_err=0.4):
    """A `gaussian_survey` of a uniform universe that is selected on its measured distances.

    They are raw for the "forward" `relation`, and ⟨r|d⟩ for "corrected".
    """
    rng, sigma = np.random.default_rng([seed, 1]), mu_err * np.log(10) / 5
    # Drawn in reverse: d as the selection leaves it, and then r from r² times the scatter.
    excess = rng.normal(3 * sigma**2, sigma, count)
    cz = np.minimum(rng.gamma(6, 600, count) * np.exp(excess), 15_000)
    table, field = gaussian_survey(count, seed, mu_err=1e-6, cz=cz)
    excess -= 3.5 * sigma**2 * (relation == "corrected")
    table["mu"], table["mu_err"] = table.mu - 5 * excess / np.log(10), 0 * table.mu + mu_err
    return table, field


def spoilt(table, flaw):
    """The `table` with one of `FLAWS`."""
    rng, count = np.random.default_rng(7), table.sizes["galaxy"]
    bad, size = rng.random(count) < 0.05, rng.uniform(1.5, 4, count)
    shift = {"outliers": size * rng.choice([-1, 1], count), "one-sided outliers": -size}
    factor = {"halved errors": 0.5, "doubled errors": 2}
    return table.assign(
        mu=table.mu + bad * shift.get(flaw, 0), mu_err=table.mu_err * factor.get(flaw, 1)
    )


def solve(table, **options):
    return make_map(MapSettings.parse(SMALL | options), table, POWER, seed=1)


@cache
def small_map():
    """The map of 3000 precise distances, and its true field."""
    table, field = gaussian_survey(3000, 2, sigma_v=100.0, mu_err=0.03)
    given = {"sigma_v": 100, "error_scale": 1, "outlier_share": 0, "zero_point_drift": 0}
    return solve(table, **given), field
