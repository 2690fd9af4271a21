"""Units as simulators write them, with or without the Hubble parameter h."""

import re

from astropy import units
from astropy.cosmology.units import littleh

_SPELLINGS = {
    r"(?i)(?<![a-z])(m_?(sun|sol|☉|⊙)|solmass)": "solMass",
    r"(?i)(?<![a-z])c?mpc": "Mpc",
    r"(?i)(?<![a-z])c?kpc": "kpc",
    r"(?<![a-zA-Z])h(?![a-zA-Z])": "littleh",
    r"[{}]|(?i:,? ?comoving)": "",
}


def unit_size(text: str, target: str, h: float | None = None) -> float | None:
    """How many of the unit `target` make one of `text`, or None if it is no such unit.

    A unit that lacks the h of `target` needs the value of `h`.
    """
    try:
        ratio = (_parse(text) / _parse(target)).decompose()
    except ValueError:
        return None
    powers = dict(zip(ratio.bases, ratio.powers, strict=True))
    if not powers:
        return float(ratio.scale)
    return float(ratio.scale * h) if h and powers == {littleh: 1} else None


def _parse(text: str) -> units.UnitBase:
    for spelling, name in _SPELLINGS.items():
        text = re.sub(spelling, name, text)
    with units.add_enabled_units([littleh]):
        return units.Unit(text.strip())
