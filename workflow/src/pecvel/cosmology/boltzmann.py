"""The matter power spectrum from CAMB."""

import camb

from pecvel.cosmology.parameters import K_MAX, K_MIN, Cosmology
from pecvel.cosmology.power import Spectrum
from pecvel.errors import InputError


def camb_spectra(cosmology: Cosmology) -> tuple[Spectrum, Spectrum]:
    """The linear and the halofit (Takahashi) matter power today, at the given σ8."""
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
        linear = _tabulate(results)
        results.Params.NonLinear = camb.model.NonLinear_pk
        return linear, _tabulate(results)
    except (camb.CAMBError, camb.CAMBValueError) as error:
        raise InputError(f"CAMB refuses this cosmology: {error}") from None


def _tabulate(results: camb.CAMBdata) -> Spectrum:
    k, _, power = results.get_matter_power_spectrum(K_MIN, K_MAX, npoints=1200)
    return Spectrum(k, power[0])
