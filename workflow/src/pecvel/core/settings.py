"""The base of every settings model, and plain messages for what it refuses."""

import difflib
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from pecvel.errors import InputError

LARGEST_MESH = 8192
"""Cells or particles a side. Float32 positions then still resolve a thousandth of a cell."""


def _even(size: int) -> int:
    if size % 2:
        raise ValueError(f"must be even; use {size - 1} or {size + 1}")
    return size


MeshSize = Annotated[int, Field(ge=4, le=LARGEST_MESH), AfterValidator(_even)]
Seed = Annotated[int, Field(ge=0)]
Part = TypeVar("Part", bound="Model")


def plain_names(entries: dict[str, Any]) -> dict[str, Any]:
    """`entries`, refused unless each key can name a folder."""
    for name in entries:
        if not re.fullmatch(r"\w[\w.+-]{0,99}", name):
            raise ValueError(f"the name {name!r} may hold only letters, digits and _ . + -")
    return entries


def check_keys(keys: Iterable[Any], known: Collection[str]) -> None:
    """Raise a `ValueError` for the first of `keys` that is not `known`, with a guess at it."""
    for key in keys:
        if key not in known:
            close = difflib.get_close_matches(str(key), known, n=1)
            listed = ", ".join(known) or "none"
            hint = f"did you mean '{close[0]}'?" if close else f"known keys: {listed}"
            raise ValueError(f"unknown key '{key}'; {hint}")


class Model(BaseModel):
    """Frozen settings that reject unknown keys. A field's docstring is its documentation."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _name_unknown_keys(cls, values: Any) -> Any:
        if isinstance(values, Mapping):
            check_keys(values, cls.model_fields)
        return values

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """The validated settings, or an `InputError` that names each faulty key."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError("bad settings: " + "; ".join(map(_explain, error.errors()))) from None

    @classmethod
    def among(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """Those of `values` that are settings of this model."""
        return {key: value for key, value in values.items() if key in cls.model_fields}

    def part(self, model: type[Part]) -> Part:
        """Those of these settings that `model` has."""
        return model.parse(self.model_dump(include=set(model.model_fields)))


def _explain(fault: Mapping[str, Any]) -> str:
    key = ".".join(map(str, fault["loc"]))
    if not isinstance(fault["input"], Mapping):
        key += f" = {fault['input']!r}"
    reason = fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "model_type":
        reason = "must be a section of 'key: value' lines"
    return f"{key}: {reason}" if key else reason
