"""Settings as options: what a command's flags and a Python call's keywords are both made from."""

import functools
import inspect
import textwrap
from collections.abc import Callable, Collection
from typing import Annotated, Any, Literal, TypeVar, cast, get_args, get_origin

from pydantic.fields import FieldInfo

from pecvel.core.settings import Model, check_keys
from pecvel.errors import InputError

Call = TypeVar("Call", bound=Callable[..., Any])


def options_of(*models: type[Model], without: Collection[str] = ()) -> dict[str, FieldInfo]:
    """The fields of `models` by name, but for sections, and a `path`, which is an argument."""
    return {
        name: field
        for model in models
        for name, field in model.model_fields.items()
        if name not in ("path", *without) and not isinstance(field.default, Model)
    }


def kinds(annotation: Any) -> list[Any]:
    """All that an annotation is made of: its containers, types and literal values, in order."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return kinds(parts[0])
    return [origin, *(kind for part in parts for kind in kinds(part))] if origin else [annotation]


def meaning(field: FieldInfo) -> str:
    """The docstring of a setting, followed by its choices if it has any."""
    text, parts = " ".join((field.description or "").split()), kinds(field.annotation)
    choices = [part for part in parts if isinstance(part, str)]
    return f"{text} One of: {', '.join(choices)}." if Literal in parts else text


def takes(*models: type[Model], without: Collection[str] = ()) -> Callable[[Call], Call]:
    """Spell out a function's `**options` as the settings of `models`, and refuse any others.

    Each joins its signature and its docstring. The function still gets only those that are given.
    """

    def decorate(function: Call) -> Call:
        fields, own = options_of(*models, without=without), inspect.signature(function)
        named = {name: p for name, p in own.parameters.items() if p.kind is not p.VAR_KEYWORD}
        named |= {name: _keyword(name, fields[name]) for name in fields if name not in named}

        @functools.wraps(function)
        def checked(*arguments: Any, **options: Any) -> Any:
            try:
                check_keys(options, named)
            except ValueError as error:
                raise InputError(f"bad settings: {error}") from None
            return function(*arguments, **options)

        entries = "\n".join(_entry(name, field) for name, field in fields.items())
        checked.__doc__ = f"{inspect.getdoc(function)}\n\nOptions\n-------\n{entries}"
        # Without the types, which the docstring gives in words, `help` shows a readable line.
        plain = [parameter.replace(annotation=own.empty) for parameter in named.values()]
        vars(checked)["__signature__"] = inspect.Signature(plain)
        return cast(Call, checked)

    return decorate


def _keyword(name: str, field: FieldInfo) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=field.default)


def _entry(name: str, field: FieldInfo) -> str:
    parts = kinds(field.annotation)
    types = [part.__name__ for part in parts if part in (bool, int, float, str, list, dict)]
    kind = types[0] if {list, dict} & set(parts) else " or ".join(types) or "str"
    text = textwrap.fill(meaning(field), 88, initial_indent="    ", subsequent_indent="    ")
    return f"{name} : {kind}, default {field.default!r}\n{text}"
