"""The page of the paper's claims."""

import math
from collections import Counter

import xarray as xr

from pecvel.core.markdown import paragraphs, plus_minus, table


def page(data: xr.Dataset) -> str:
    """A count of the verdicts, the rule behind them, and a row for each claim."""
    data = data.load()
    tally = Counter(data["verdict"].values).most_common()
    rows = (_row(data.isel(claim=index)) for index in range(data.sizes["claim"]))
    return paragraphs(
        "# The paper's claims, beside this run",
        f"{data.sizes['claim']} claims: {', '.join(f'{n} {verdict}' for verdict, n in tally)}.",
        "A measurement differs from the printed value when the gap exceeds "
        f"{data.attrs['significance']:g} standard errors plus the room in brackets: the rounding "
        f"of the printed digits, or {data.attrs['about']:.0%} for ≈. An equality is reproduced if "
        "it does not differ, and an inequality if it differs in the right direction. A test too "
        "noisy to tell is inconclusive. Where the paper prints a formula, its value is given for "
        "the case named. The error of an integral is its numerical accuracy.",
        table(["where", "quantity", "paper", "measured", "verdict", "note"], rows),
    )


def _row(claim: xr.Dataset) -> list[str]:
    cell = {name: variable.item() for name, variable in claim.items()}
    printed = f"{cell['relation']} {cell['printed']:.5g}" if math.isfinite(cell["printed"]) else "–"
    if cell["tolerance"] > 0:
        printed += f" ({cell['tolerance']:.2g})"
    verdict = f"**{cell['verdict']}**" if cell["verdict"] == "not reproduced" else cell["verdict"]
    measured = plus_minus(cell["measured"], cell["error"])
    return [cell["section"], cell["quantity"], printed, measured, verdict, cell["note"]]
