"""True distances at a given redshift (section 5.3 and Appendix C).

`s` is cz/H0 [Mpc/h]. `velocity` is the function V(r) [km/s] along the line of sight, None for no
flow, and `sigma_v` [km/s] the dispersion about it.
"""

import numpy as np
from numpy.typing import ArrayLike

from pecvel.core.checks import Array, Profile, evaluate, finite, matched, positive
from pecvel.core.units import HUBBLE
from pecvel.errors import InputError
from pecvel.indicators.malmquist import logarithmic_slope
from pecvel.indicators.prior import UNIFORM, DistancePrior
from pecvel.indicators.quadrature import REACH, Conditional, Integrand, linear_cells

#: The largest flow that is searched for [km/s].
MAX_FLOW = 10_000.0
_STEP = 0.05  # Mpc/h


def redshift_distance(r: ArrayLike, velocity: Profile | None = None) -> Array:
    """s = r + V(r)/H0 [Mpc/h], in the shape of `r` (eq 34)."""
    distance = finite("true distance", r)
    if velocity is None:
        return distance
    return distance + evaluate("velocity V(r)", velocity, distance) / HUBBLE


def redshift_derivatives(r: Array, velocity: Profile | None) -> tuple[Array, Array]:
    """ds/dr = 1 + V′ and d²s/dr² = V″ [h/Mpc] at `r`, by central differences."""
    step = 1e-4 * positive("true distance", r)
    behind, here, ahead = (redshift_distance(r + k * step, velocity) for k in (-1, 0, 1))
    return (ahead - behind) / (2 * step), (ahead - 2 * here + behind) / step**2


def true_given_redshift(
    s: ArrayLike,
    sigma_v: ArrayLike,
    prior: DistancePrior = UNIFORM,
    velocity: Profile | None = None,
) -> Conditional:
    """P(r|s) [Mpc/h] for each redshift, negative and triple-valued ones included (eq 44).

    Its mean is ⟨r|s⟩ = ⟨d_c|s⟩ (eq 43), so the mean observed velocity is H0 (s − mean).
    """
    centre, width = matched(s=finite("s", s), sigma_v=positive("sigma_v", sigma_v) / HUBBLE)
    if not centre.size:
        raise InputError("no redshifts were given")
    far = centre.max() + REACH * width.max() + MAX_FLOW / HUBBLE
    integrand = Integrand(
        linear_cells(prior.r_min, min(far, prior.r_max), min(_STEP, width.min() / 16)),
        weight=prior,
        coordinate=lambda r: redshift_distance(r, velocity),
        describe=lambda value: f"the posterior at s = {value:.3g} Mpc/h",
    )
    return Conditional(integrand, centre, width)


def real_space_distance(s: ArrayLike, velocity: Profile | None) -> Array:
    """r_t [Mpc/h], the one solution of s = r + V(r)/H0, in the shape of `s` (above eq 45)."""
    target = finite("s", s)
    r = linear_cells(0.0, target.max(initial=0) + MAX_FLOW / HUBBLE, _STEP / 5).midpoints
    mapped = redshift_distance(r, velocity)
    # Where s(r) is one-to-one, the first crossing from below is also the last.
    first = np.searchsorted(np.maximum.accumulate(mapped), target)
    last = np.searchsorted(np.minimum.accumulate(mapped[::-1])[::-1], target)
    for bad, cause in (
        (first != last, "several true distances; use true_given_redshift"),
        ((first == 0) | (first == r.size), "no true distance"),
    ):
        if np.any(bad):
            raise InputError(f"s = {target[bad].flat[0]:.4g} Mpc/h corresponds to {cause}")
    fraction = (target - mapped[first - 1]) / (mapped[first] - mapped[first - 1])
    return r[first - 1] + fraction * (r[1] - r[0])


def expanded_mean_distance(
    s: ArrayLike,
    sigma_v: ArrayLike,
    prior: DistancePrior = UNIFORM,
    velocity: Profile | None = None,
    form: str = "complete",
) -> Array:
    """⟨r|s⟩ [Mpc/h] to order σ_v², in the shape of `s`. The shift from r_t, over (σ_v/H0)², is:

    - "eq45": (ln P)′, as in eqs 45-46;
    - "appendix_c": (ln P)′/(1 + V′)², as in Appendix C;
    - "complete": that minus (3/2) V″/(1 + V′)³, a term of the same order that the paper drops.
    """
    r_t = real_space_distance(s, velocity)
    gradient = logarithmic_slope(prior, r_t) / r_t
    stretch, curvature = redshift_derivatives(r_t, velocity)
    shifts = {
        "eq45": gradient,
        "appendix_c": gradient / stretch**2,
        "complete": gradient / stretch**2 - 1.5 * curvature / stretch**3,
    }
    if form not in shifts:
        raise InputError(f"unknown form {form!r}; choose from {', '.join(shifts)}")
    return r_t + (positive("sigma_v", sigma_v) / HUBBLE) ** 2 * shifts[form]
