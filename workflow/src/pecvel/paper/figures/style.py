"""The colours and captions that the paper's figures share."""

from typing import NamedTuple

import xarray as xr

from pecvel.core.style import BLUE, GREEN, GREY, MPC_UNIT, ORANGE, PURPLE, RED

GRADIENT = r"$\partial V_z/\partial z\ \ [H_0]$"


class Look(NamedTuple):
    """How one velocity field is named and drawn."""

    label: str
    colour: str
    line: str = "-"


FIELDS = {
    "true": Look(r"$V(r)$, true", BLUE),
    "observed_distance": Look(r"$V^{\mathrm{obs}}(d)$", ORANGE),
    "redshift": Look(r"$V^{\mathrm{obs}}(s)$", RED),
    "wiener": Look(r"Wiener on $s-\bar{r}(d)$", GREEN),
    "wiener_coupled": Look("Wiener, coupled", PURPLE, "--"),
    "wiener_as_printed": Look("Wiener, as printed", GREY, ":"),
}


def observer_note(data: xr.Dataset) -> str:
    """The distance error and smoothing of a distant observer's figure."""
    return (
        rf"distance errors $\sigma_d={data.attrs['distance_error']:g}{MPC_UNIT}$, "
        rf"Gaussian smoothing ${data.attrs['smoothing']:g}{MPC_UNIT}$"
    )


def toy_note(data: xr.Dataset) -> str:
    """The size and parameters of the toy catalogue behind a figure."""
    at = data.attrs
    return (
        rf"{at['galaxies']:,} galaxies, $r_s={at['scale']:g}{MPC_UNIT}$, "
        rf"$\theta={at['angle']:g}^\circ$, $\sigma_{{\ln}}={at['sigma_ln']:.3f}$"
    )
