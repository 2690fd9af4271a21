"""How the scoreboard's contenders are named in figures."""

import xarray as xr

_AT = {
    "hybrid": "$d$ or $s$",
    "redshift": "$s$",
    "distance": "$d$",
    "mean-distance": r"$\bar{r}$",
    "sampled-distance": r"$\hat{r}$",
    "true": "$r$",
}
_LABELS = {name: f"filter at {place}" for name, place in _AT.items()} | {
    "modified": "modified filter",
    "modified-true-density": "modified, true $n(r)$",
    "coupled": "coupled filter",
    "first-order-coupled": "coupled, first order",
    "binned-true": "binned $V(r)$",
    "binned-distance": r"binned $V^{\mathrm{obs}}(d)$",
    "binned-mean-distance": r"binned $\bar{V}(\bar{r})$",
    "binned-observed-at-mean-distance": r"binned $V^{\mathrm{obs}}(\bar{r})$",
    "binned-sampled-distance": r"binned $\hat{V}(\hat{r})$",
    "binned-true-at-distance": "binned $V(d)$",
    "binned-redshift": r"binned $V^{\mathrm{obs}}(s)$",
    "binned-hybrid": r"binned $V^{\mathrm{obs}}$($d$ or $s$)",
}
PRIVILEGE = "* uses knowledge that no observer has"


def label(data: xr.Dataset, name: str) -> str:
    """The contender's name, starred if it is privileged."""
    return _LABELS.get(name, name) + "*" * bool(data["privileged"].sel(estimator=name))
