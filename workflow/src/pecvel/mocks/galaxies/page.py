"""The fitted parameters of the galaxies, as a Markdown page."""

import xarray as xr

from pecvel.core.markdown import paragraphs, plus_minus, table


def page(data: xr.Dataset) -> str:
    """A table of them, and the lines that make them a run's settings."""
    rows = list(zip(*(data[name].values for name in ("parameter", "value", "error")), strict=True))
    lines = "".join(f"  {name}: {value:.5g}\n" for name, value, _ in rows)
    return paragraphs(
        "# Galaxies fitted to a redshift survey",
        f"χ² is {float(data['chi2']):.0f} for {int(data['bins'])} bins.",
        table(["parameter", "value"], [(name, plus_minus(*both)) for name, *both in rows]),
        "To use them, put these lines in your settings file.",
        f"```yaml\ngalaxies:\n{lines}```",
    )
