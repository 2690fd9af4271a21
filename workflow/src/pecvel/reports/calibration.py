"""What `pecvel calibrate` prints."""

import xarray as xr

from pecvel.reports.growth import dropped_lines, value_line
from pecvel.reports.markdown import plus_minus


def calibration_summary(data: xr.Dataset) -> str:
    """The relation's coefficients, and what was left out."""
    at, names = data.attrs, [*data["coefficient"].values, "scatter", "velocity_rms"]
    lines = [
        f"{at['relation']} {at['indicator']} relation from {at['galaxies_fitted']} galaxies, "
        f"pivot {float(data['pivot']):g}; {data.sizes['galaxy']} distances for h = "
        f"{at['nominal_h']:g}, corrections: {at['corrections']}",
        *dropped_lines(data),
        *(value_line(data, name, name.replace("_", " ")) for name in names),
    ]
    return "\n".join(lines)


def plane_summary(data: xr.Dataset) -> str:
    """Each form of a plane that was fitted without positions."""
    lines = [f"ρ = a·i + b·s + c from {data.attrs['galaxies']} galaxies"]
    for form in data["form"].values:
        one = data.sel(form=form)
        cells = (
            f"{name} = {plus_minus(float(one[name]), float(one[f'{name}_error']))}"
            for name in ("a", "b", "c", "scatter")
        )
        lines.append(f"{form:<12}" + ", ".join(cells))
    return "\n".join(lines)
