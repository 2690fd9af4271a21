"""Array types, and checks that turn a caller's numbers and functions into arrays."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pecvel.errors import InputError

Array = NDArray[np.float64]
Index = NDArray[np.intp]
Mask = NDArray[np.bool_]
#: A vectorised function of one variable, such as n(r), S(d) or V(r).
Profile = Callable[[Array], ArrayLike]
#: A vectorised function of two variables that broadcast, such as S(r, d) or S(m, η).
Surface = Callable[[Array, Array], ArrayLike]


def finite(name: str, value: ArrayLike) -> Array:
    """`value` as a float array, refused if it holds a NaN or an infinity."""
    array = np.asarray(value, dtype=np.float64)
    _require(np.isfinite(array), name, array, "finite")
    return array


def positive(name: str, value: ArrayLike) -> Array:
    """`value` as a float array, refused unless it is finite and above zero."""
    array = finite(name, value)
    _require(array > 0, name, array, "positive")
    return array


def non_negative(name: str, value: ArrayLike) -> Array:
    """`value` as a float array, refused unless it is finite and at least zero."""
    array = finite(name, value)
    _require(array >= 0, name, array, "non-negative")
    return array


def non_zero(name: str, value: ArrayLike) -> Array:
    """`value` as a float array, refused unless it is finite and differs from zero."""
    array = finite(name, value)
    _require(array != 0, name, array, "non-zero")
    return array


def increasing(name: str, value: ArrayLike) -> Array:
    """`value` as a float array, refused unless it is a rising sequence of two or more."""
    array = finite(name, value)
    if array.ndim != 1 or array.size < 2 or np.any(np.diff(array) <= 0):
        raise InputError(f"{name} must be a strictly increasing sequence of at least two values")
    return array


def single(name: str, value: ArrayLike) -> float:
    """`value` as a positive float, refused if it is one value per object."""
    array = positive(name, value)
    if array.ndim:
        raise InputError(f"{name} must be one number here, not an array of shape {array.shape}")
    return float(array)


def whole(name: str, value: int, minimum: int = 1) -> int:
    """`value`, refused unless it is an integer of at least `minimum`."""
    if not isinstance(value, int | np.integer) or value < minimum:
        raise InputError(f"{name} must be an integer of at least {minimum}, not {value!r}")
    return int(value)


def matched(**arrays: Array) -> tuple[Array, ...]:
    """The arrays broadcast to one shape, refused by name if they have none in common."""
    try:
        return tuple(np.broadcast_arrays(*arrays.values()))
    except ValueError:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
        raise InputError(f"shapes do not match: {shapes}") from None


def evaluate(name: str, function: Callable[..., ArrayLike], *points: Array) -> Array:
    """A caller's function at `points`, finite and in their shape even if it returns a constant."""
    shape = np.broadcast_shapes(*(np.shape(point) for point in points))
    return np.broadcast_to(finite(name, function(*points)), shape)


def evaluate_weight(name: str, function: Callable[..., ArrayLike] | None, *points: Array) -> Array:
    """As `evaluate`, for a density or selection: never negative, and 1 if there is none."""
    weight = (lambda *_: 1.0) if function is None else function
    return non_negative(name, evaluate(name, weight, *points))


def _require(good: Mask, name: str, array: Array, quality: str) -> None:
    if not good.all():
        bad = np.flatnonzero(~good)
        where = f" at index {bad[0]} ({bad.size} of {array.size} values)" if array.ndim else ""
        raise InputError(f"{name} must be {quality}, but is {array.flat[bad[0]]:g}{where}")
