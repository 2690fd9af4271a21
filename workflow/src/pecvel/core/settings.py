"""The base of every settings model, and plain messages for what it refuses."""

import difflib
from collections.abc import Mapping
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
        for key in values if isinstance(values, Mapping) else ():
            if key not in cls.model_fields:
                close = difflib.get_close_matches(str(key), cls.model_fields, n=1)
                known = ", ".join(cls.model_fields) or "none"
                hint = f"did you mean '{close[0]}'?" if close else f"known keys: {known}"
                raise ValueError(f"unknown key '{key}'; {hint}")
        return values

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """The validated settings, or an `InputError` that names each faulty key."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError("bad settings: " + "; ".join(map(_explain, error.errors()))) from None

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
