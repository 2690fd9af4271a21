"""The names that a user gives to surveys, catalogues and the like."""

import re
from typing import Any


def plain_names(entries: dict[str, Any]) -> dict[str, Any]:
    """`entries`, refused unless each key can name a folder."""
    for name in entries:
        if not re.fullmatch(r"\w[\w.+-]{0,99}", name):
            raise ValueError(f"the name {name!r} may hold only letters, digits and _ . + -")
    return entries
