"""How the growth rate's methods are named in figures."""

from collections.abc import Iterable

_NAMES = {
    "true": "true distance (mocks only)",
    "distance": "measured distance",
    "mean-distance": "mean distance",
    "hybrid": "hybrid",
    "redshift": "redshift (Appendix C)",
    "marginalised": "marginalised distance",
    "redshift-space": "redshift-space prediction",
    "rescaled": "rescaled distances",
}


def method_labels(methods: Iterable[str]) -> dict[str, str]:
    """Each method's label, in the order above; any other follows, under its own name."""
    given = list(methods)
    known = {name: label for name, label in _NAMES.items() if name in given}
    return known | {name: name for name in given if name not in known}
