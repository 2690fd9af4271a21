"""The scoreboard as a page."""

import xarray as xr

from pecvel.core.markdown import paragraphs, plus_minus, table

_COLUMNS = {
    "rms_error": "rms error [km/s]",
    "relative_error": "over `redshift`",
    "slope": "slope",
    "mean_error": "mean error [km/s]",
}
_BULK_RADIUS = 50


def page(board: xr.Dataset) -> str:
    """One table for each survey, the best estimator first."""
    attrs = board.attrs
    method = (
        f"Scores of the radial velocity, smoothed by a Gaussian of {attrs['smoothing']:g} Mpc/h, "
        f"over {attrs['near']:g} < r < {attrs['far']:g} Mpc/h. Errors come from the scatter "
        f"between {attrs['observers']} observers, or between their boxes if they have several. "
        "The slope of truth on estimate is 1 for a calibrated filter. An asterisk marks "
        "knowledge that no observer has."
    )
    blocks = ["# Scoreboard", method]
    for name in board["survey"].values:
        blocks += _survey(board.sel(survey=name))
    for name in board.coords.get("misinformed_survey", xr.DataArray([])).values:
        trials = board.sel(misinformed_survey=name)
        rows = [
            [case, *(_cell(trials.sel(assumption=case), f"misinformed_{key}") for key in _COLUMNS)]
            for case in board["assumption"].values
        ]
        blocks += [f"## Wrong assumptions, on {name}", table(["filter", *_COLUMNS.values()], rows)]
    return paragraphs(*blocks)


def _cell(scores: xr.Dataset, key: str) -> str:
    return plus_minus(float(scores[key]), float(scores[f"{key}_uncertainty"]))


def _survey(scores: xr.Dataset) -> list[str]:
    columns = _COLUMNS | {"bulk_flow_error": f"bulk-flow error in {_BULK_RADIUS} Mpc/h [km/s]"}
    if scores["coverage"].notnull().any():
        columns["coverage"] = "coverage"
    scores = scores.sel(radius=_BULK_RADIUS).sortby("rms_error")
    rows = []
    for name in scores["estimator"].values:
        one = scores.sel(estimator=name)
        rows.append(
            [f"`{name}`" + r"\*" * bool(one["privileged"]), *(_cell(one, k) for k in columns)]
        )
    facts = (
        f"{float(scores['galaxies']):,.0f} galaxies, taken to have a bias of "
        f"{float(scores['bias']):.2f}. The truth's rms is {float(scores['truth_rms'][0]):.0f} km/s."
    )
    return [f"## {scores['survey'].item()}", facts, table(["estimator", *columns.values()], rows)]
