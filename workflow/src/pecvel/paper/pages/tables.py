"""The page of Tables 1 and 2."""

import xarray as xr

from pecvel.core.markdown import paragraphs, plus_minus, table

_WORDS = {True: "yes", False: "no"}
_DEFINITIONS = [
    ["Relation", "", "M = aη + b + ε", "η = γM + η0 + ε"],
    ["Distance modulus", "", "m − aη − b", "m + (η0 − η)/γ"],
]


def page(data: xr.Dataset) -> str:
    """Both tables; each answer stands beside the measurement that gives it."""
    data = data.load()
    near, far = data["window"].values
    cases = ["in the flow", "at rest", f"in the flow with σ_v = {float(data['sigma_v']):g} km/s"]
    return paragraphs(
        "# Tables 1 and 2, by measurement",
        f"An effect counts when it exceeds {data.attrs['significance']:g} standard errors.",
        "## Table 1: forward and inverse Tully-Fisher",
        "Galaxies are drawn through magnitudes and linewidths in a uniform universe. The fixed "
        f"distance is {float(data['fixed_distance']):g} Mpc/h.",
        table(
            ["", "measure", *data["relation"].values],
            [*_DEFINITIONS, *(_question(data.sel(question=q)) for q in data["question"].values)],
        ),
        "## Table 2: is the velocity field unbiased?",
        "The bias [km/s] is the mean of the velocity minus the true flow at the coordinate, "
        "counted positive towards the toy model's overdensity, for coordinates from "
        f"{near:.0f} to {far:.0f} Mpc/h. The true infall there is "
        f"{plus_minus(float(data['infall']), float(data['infall_error']))} km/s.",
        table(
            ["estimator", "velocity and coordinate", "observable?", "paper's answer", *cases],
            (_placement(data.sel(placement=name)) for name in data["placement"].values),
        ),
    )


def _question(row: xr.Dataset) -> list[str]:
    cells = zip(row["answer"].values, row["effect"].values, row["effect_error"].values, strict=True)
    answers = [f"{answer}: {plus_minus(effect, error)}" for answer, effect, error in cells]
    return [row["wording"].item(), row["measure"].item(), *answers]


def _placement(row: xr.Dataset) -> list[str]:
    cells = zip(row["unbiased"].values, row["bias"].values, row["bias_error"].values, strict=True)
    return [
        row["symbol"].item(),
        row["recipe"].item(),
        _WORDS[row["observable"].item()],
        row["printed_unbiased"].item(),
        *(f"{_WORDS[bool(fair)]}: {plus_minus(bias, error)}" for fair, bias, error in cells),
    ]
