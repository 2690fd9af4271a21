"""The matter power spectrum from CAMB, which is kept between runs since it takes seconds."""

import hashlib
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from pecvel.core.checks import Array
from pecvel.core.sources import code_hash
from pecvel.core.storage import atomic
from pecvel.cosmology.parameters import K_MAX, K_MIN, Cosmology
from pecvel.cosmology.power import Spectrum
from pecvel.errors import InputError

_DIGEST_BYTES = hashlib.sha256().digest_size


def camb_spectra(cosmology: Cosmology) -> tuple[Spectrum, Spectrum]:
    """The linear and the halofit (Takahashi) matter power today, at the given σ8."""
    path = _kept_at(cosmology)
    if (table := _kept(path)) is None:
        table = _computed(cosmology)
        # With nowhere to keep it, the next run computes it again.
        with suppress(OSError), atomic(path) as partial:
            partial.write_bytes(_digest(path, table.tobytes()) + table.tobytes())
    k, linear, halofit = table
    return Spectrum(k, linear), Spectrum(k, halofit)


def _kept_at(cosmology: Cosmology) -> Path:
    """A file that is named after all that decides the spectra: parameters, CAMB and our code."""
    values = [(name, getattr(cosmology, name)) for name in Cosmology.model_fields]
    key = repr((values, version("camb"), code_hash(__name__)))
    return user_cache_path("pecvel") / "spectra" / hashlib.sha256(key.encode()).hexdigest()[:32]


def _digest(path: Path, numbers: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + numbers).digest()


def _kept(path: Path) -> Array | None:
    """The table in `path`, unless it is absent, damaged or that of another cosmology."""
    with suppress(OSError):
        content = path.read_bytes()
        digest, numbers = content[:_DIGEST_BYTES], content[_DIGEST_BYTES:]
        if digest == _digest(path, numbers):
            return np.frombuffer(numbers).reshape(3, -1).copy()
    return None


def _computed(cosmology: Cosmology) -> Array:
    """Rows of k [h/Mpc], and of the linear and the halofit power [(Mpc/h)³]."""
    import camb

    parameters = camb.set_params(
        H0=100 * cosmology.h,
        ombh2=cosmology.omega_b_h2,
        omch2=cosmology.omega_cdm_h2,
        mnu=cosmology.neutrino_mass,
        ns=cosmology.n_s,
        WantCls=False,
        halofit_version="takahashi",
    )
    parameters.set_matter_power([0.0], kmax=K_MAX * cosmology.h, silent=True)
    try:
        results = camb.get_results(parameters)
        # Halofit depends on the amplitude, so σ8 is set before it runs, not by scaling after.
        results.Params.InitPower.As *= (cosmology.sigma8 / results.get_sigma8_0()) ** 2
        results.calc_power_spectra()
        k, _, linear = results.get_matter_power_spectrum(K_MIN, K_MAX, npoints=1200)
        results.Params.NonLinear = camb.model.NonLinear_pk
        _, _, halofit = results.get_matter_power_spectrum(K_MIN, K_MAX, npoints=1200)
    except (camb.CAMBError, camb.CAMBValueError) as error:
        raise InputError(f"CAMB refuses this cosmology: {error}") from None
    return np.array([k, linear[0], halofit[0]], dtype=float)
