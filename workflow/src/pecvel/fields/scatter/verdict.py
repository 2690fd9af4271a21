"""Plain sentences on whether a model describes its data, from the variables of a result.

Each function gives a `Finding`, and `verdict` joins them into the attribute of that name.
"""

import textwrap
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import xarray as xr

from pecvel.core.markdown import plus_minus

SIGNIFICANT = 3.0
"""Standard errors."""
UNMEASURED_FLOW = 1000.0
"""An error [km/s] that leaves a flow unknown: three times the rms of any velocity's component."""
RECOVERED = 0.1
"""The least share of a bulk flow's variance that data must recover to have measured it."""
_UNLIKELY = 0.003
"""A chance that is as small as that."""
_NOTABLE_SCALE = 0.1
_UNCHECKED = 0.25
"""A relative error that leaves room for errors wrong by a factor of 2."""
_MANY_OUTLIERS = 0.2
"""Beyond this share, they are a second population and no longer a blemish."""
_LARGEST_SIZE = 0.05
"""Of a plausible error of the distance scale: 0.1 mag."""
_MOST_NAMED = 5


class Finding(NamedTuple):
    """A sentence, and the `fault` in a few words if it shows that the model fails."""

    text: str
    fault: str = ""


def printable(text: object) -> str:
    """A user's label, without the control characters that a terminal would obey."""
    return "".join(c if c.isprintable() else "?" for c in str(text))


def chi2_finding(data: xr.Dataset, objects: int) -> Finding:
    """On `chi2_per_object`, for this many `objects`."""
    chi2, spread = float(data["chi2_per_object"]), np.sqrt(2 / objects)
    fitted = np.isfinite(data["error_scale_error"])
    text = f"χ² is {chi2:.3f} per object with the {'fitted' if fitted else 'given'} errors"
    # No error model is good to better than a few per cent, however large the sample.
    if abs(np.log(max(chi2, 1e-9))) < max(SIGNIFICANT * spread, 0.05):
        return Finding(f"{text}, as it should be.")
    side = "more" if chi2 > 1 else "less"
    return Finding(
        f"{text}, where 1 ± {spread:.3f} is expected.", f"they scatter {side} than it allows"
    )


def error_finding(data: xr.Dataset) -> Finding:
    """On the factors by which the stated errors were multiplied."""
    scale, error = data["sample_error_scale"].values, data["sample_error_scale_error"].values
    if np.isnan(error).all():
        return Finding(f"The stated errors were multiplied by {scale[0]:g}, as given.")
    wrong = np.flatnonzero(
        abs(np.log(scale)) > np.maximum(SIGNIFICANT * error / scale, _NOTABLE_SCALE)
    )
    if not wrong.size:
        overall, doubt = float(data["error_scale"]), float(data["error_scale_error"])
        factor = plus_minus(overall, doubt)
        if doubt > _UNCHECKED * overall:
            return Finding(f"These objects can hardly check their errors; the factor is {factor}.")
        return Finding(f"The stated errors are about right: the fit multiplies them by {factor}.")
    named = [
        plus_minus(scale[i], error[i])
        + f" for {printable(data['sample'].values[i])}" * (len(scale) > 1)
        for i in wrong[:_MOST_NAMED]
    ]
    named += [f"other factors for {len(wrong) - _MOST_NAMED} more"] * (len(wrong) > _MOST_NAMED)
    return Finding(
        f"The stated errors are wrong, and the fit multiplies them by {', '.join(named)}."
    )


def outlier_finding(data: xr.Dataset) -> Finding:
    """On `outlier_share`."""
    share, error = float(data["outlier_share"]), float(data["outlier_share_error"])
    if np.isnan(error):
        return Finding(f"The share of outliers was given as {share:.1%}.")
    if share < 2 * error:
        return Finding("No population of outliers is detected.")
    text = f"Outliers are {100 * share:.1f} ± {error:.1%} of the objects, and are weighted down."
    return Finding(text, "too many are outliers" * (share - 2 * error > _MANY_OUTLIERS))


def sky_finding(data: xr.Dataset) -> Finding:
    """On `sky_fraction`."""
    return Finding(f"The objects cover {float(data['sky_fraction']):.0%} of the sky.")


def _size_finding(data: xr.Dataset, name: str, what: str, remedy: str) -> Finding:
    size, error = float(data[name]), float(data[f"{name}_error"])
    if np.isnan(error):
        return Finding(f"The {what} was given as {size:.1%} rms.")
    if size < 2 * error:
        return Finding(f"No {what} is detected; {size:.1%} rms is possible, and {remedy}.")
    text = f"The {what} is {100 * size:.1f} ± {error:.1%} rms, and {remedy}."
    fault = f"the {what} is too large for a calibration error, as after a cut on measured distance"
    return Finding(text, fault * (size - 2 * error > _LARGEST_SIZE))


def _zero_point_findings(data: xr.Dataset) -> list[Finding]:
    if data["samples_agree"] or np.isnan(data["H0"]):
        return []
    text = "Each has its own, and the error of the overall H0 includes their scatter."
    return [Finding(f"The surveys' zero points disagree. {text}")]


def distance_findings(
    data: xr.Dataset, objects: int, sky: str = "gives the systematic errors"
) -> list[Finding]:
    """What a map and a growth fit both say of their catalogue, which has this many `objects`.

    `sky` says what is done about offsets across the sky.
    """
    replaced = data.attrs.get("errors_replaced", 0)
    text = f"The velocity term left nothing of {replaced} stated errors, which got a typical one."
    return [
        chi2_finding(data, objects),
        error_finding(data),
        *[Finding(text)] * bool(replaced),
        *_zero_point_findings(data),
        outlier_finding(data),
        _size_finding(
            data, "zero_point_drift", "drift of the zero point with redshift", "is marginalised"
        ),
        _size_finding(data, "sky_offset", "change of the zero point across the sky", sky),
        sky_finding(data),
    ]


def flow_finding(what: str, chance: float, strict: float) -> Finding:
    """On a flow's `chance` under ΛCDM, which is `strict` without its systematic error."""
    text = (
        f"{what} has the chance {chance:.2g} under ΛCDM, or {strict:.2g} if the calibration is "
        "taken as perfect."
    )
    return Finding(text, "a bulk flow is larger than ΛCDM allows" * bool(chance < _UNLIKELY))


def speed_text(data: xr.Dataset) -> str:
    """σ_v, as a measurement only if it is one."""
    speed, error = float(data["sigma_v"]), float(data["sigma_v_error"])
    if np.isnan(error):
        return f"{speed:.0f} km/s, given"
    if not data.get("sigma_v_measured", True):
        return f"not measured by these objects; {speed:.0f} km/s is assumed"
    text = f"{speed:.0f} ± {error:.0f} km/s, fitted"
    if "sigma_v_local" in data:
        local = (float(data[f"sigma_v_local{key}"]) for key in ("", "_error"))
        text += "; {:.0f} ± {:.0f} for our nearest neighbours".format(*local)
    return text


def verdict(findings: Iterable[Finding]) -> str:
    """A line that answers the question, and then a line for each finding."""
    texts, faults = zip(*findings, strict=True)
    answer = "The model describes the data."
    if any(faults):
        answer = f"The model does not describe the data: {'; '.join(filter(None, faults))}."
    return "\n".join([answer, *texts])


def verdict_lines(data: xr.Dataset) -> list[str]:
    """A result's verdict, wrapped for the terminal. A result without one gives no lines."""
    if "verdict" not in data.attrs:
        return []
    answer, *findings = map(printable, data.attrs["verdict"].splitlines())
    wrapped = (textwrap.fill(x, 100, initial_indent="- ", subsequent_indent="  ") for x in findings)
    return ["", textwrap.fill(answer, 100), *wrapped]
