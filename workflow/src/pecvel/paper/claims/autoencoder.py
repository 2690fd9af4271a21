"""The claims of section 7 that need an ensemble: on autoencoders, and on the least variance."""

from collections.abc import Iterator

import xarray as xr

from pecvel.core.measured import stored
from pecvel.paper.claims.verdict import Claim, untested

_SAME = 0.02
"""The paper prints no number, so rms errors or amplitudes this close are taken as the same."""
_SAME_NOTE = f"taken as within {_SAME:.0%}"
_CONTROL, _ASSUMED = "control fixed", "gaussian sparse"


def claims(scores: xr.Dataset | None) -> Iterator[Claim]:
    """The claims, from the result of the target `autoencoder`, if it has been run."""
    if scores is None:
        statements = {
            "autoencoder": "an autoencoder converges to the Wiener filter, so cannot improve on it",
            "filter_unbiased": "the modified filter is the minimum-variance linear estimator, "
            "free of systematic bias",
        }
        for name, statement in statements.items():
            yield untested(name, "§7", statement, "needs the target autoencoder")
        return
    ratio = stored(scores, "wiener_ratio", case=_CONTROL, estimator="autoencoder")
    quantity = "autoencoder's error over the Wiener filter's: Gaussian field, fixed positions"
    note = f"{_SAME_NOTE}; {int(scores['step'][-1])} training steps"
    yield Claim("autoencoder", "§7", quantity, "=", 1, ratio, _SAME, note)
    scattered = [str(case) for case in scores["case"].values if case != _CONTROL]
    for case in scattered:
        quantity = f"autoencoder's error over the best linear filter's: {_in_words(case)}"
        ratio = stored(scores, "ratio", case=case, estimator="autoencoder")
        note = "'unlikely to significantly improve'"
        yield Claim(_named("autoencoder", case), "abstract", quantity, "≈", 1, ratio, note=note)
    for case in scattered:
        yield from _of_filter(scores, case)


def _of_filter(scores: xr.Dataset, case: str) -> Iterator[Claim]:
    ratio, slope = (
        stored(scores, key, case=case, estimator="wiener") for key in ("ratio", "slope")
    )
    note = _SAME_NOTE + "; n(r) is from the observed counts" * case.startswith("evolved")
    quantity = f"modified filter's error over the least of a linear filter: {_in_words(case)}"
    yield Claim(_named("filter_variance", case), "§7", quantity, "=", 1, ratio, _SAME, note)
    name = "filter_unbiased" if case == _ASSUMED else _named("filter_unbiased", case)
    quantity = f"slope of the truth on the modified filter: {_in_words(case)}"
    yield Claim(name, "§7", quantity, "=", 1, slope, _SAME, note)


def _named(claim: str, case: str) -> str:
    return "_".join([claim, *case.split()])


def _in_words(case: str) -> str:
    return "{} field, {} tracers".format(*case.replace("gaussian", "Gaussian").split())
