"""From a map to one draw of the initial field, as white noise in a periodic box."""

import numpy as np
import xarray as xr

from pecvel import resources
from pecvel.constrained.box import BoxPrior
from pecvel.constrained.constraints import BOX_FLOW, Constraints
from pecvel.constrained.settings import DrawSettings
from pecvel.core.stamping import stamped
from pecvel.core.storage import described, labels
from pecvel.core.streams import stream
from pecvel.errors import InputError
from pecvel.fields.wiener.prior import Prior
from pecvel.fields.wiener.restated import problem_of
from pecvel.fields.wiener.solver import Posterior, Solution
from pecvel.fields.wiener.stored import LinearProblem
from pecvel.mesh.dataset import AXES, coordinates
from pecvel.mesh.grid import Grid

_REACH = 0.42
"""Of the data that are used, over the box. Farther ones would feel each other across its faces."""
_MOST_DATA = 0.9
"""The share of the data that a box must hold, unless it holds the whole map."""
_UNMOVED = 30.0
"""[Mpc/h]. Waves that a Gaussian of this width passes are far longer than any displacement, and are
kept from the unmoved draw. Moving biases the mean density of the cells, and so would bias them."""
_TOLERANCE = 5e-3
"""Of a solve, over the noise in each row."""


@stamped("constrained_draw")
def make_draw(
    settings: DrawSettings, map: xr.Dataset, *, seed: int, moved: bool = True
) -> xr.Dataset:
    """The white `noise(x, y, z)` of the waves that a `map` constrains, and the `box_flow` [km/s].

    The observer is at the centre of the box. Unless the constraints are `moved`, this is a draw of
    the map's own field, whose structures would drift from their places as they grew.
    """
    problem = problem_of(map)[0]
    box = _checked_box(settings, problem)
    constraints = Constraints.of(problem, _REACH * box)
    prior, drawn = _drawn(constraints, problem.prior, box, seed)
    noise, flow = prior.whitened(drawn.field), drawn.nuisances[BOX_FLOW]
    if moved:
        # The same random numbers again, so that the flow which moved the data is the draw's own.
        prior, drawn = _drawn(constraints.moved_back(drawn.field, flow), problem.prior, box, seed)
        earlier = prior.whitened(drawn.field)
        noise = earlier + prior.grid.smooth(noise - earlier, _UNMOVED)
    power = problem.prior.power
    variables = {
        "noise": described(AXES, noise, "1", "white noise of these waves"),
        "power": described("k", power.power, "(Mpc/h)^3", "linear matter power at z = 0"),
        "box_flow": described("component", flow, "km/s", "velocity of the whole box"),
    }
    coords = coordinates(Grid(prior.grid.size, box)) | {
        "k": described("k", power.k, "h/Mpc", "wavenumber"),
        "component": labels("component", AXES, f"{prior.axes} axis"),
    }
    attrs = {"box": box, "cut": prior.level.cut, "omega_m": problem.omega_m}
    # A seed may be too large for an attribute's integer.
    return xr.Dataset(variables, coords, {**attrs, "axes": prior.axes, "seed": str(seed)})


def _checked_box(settings: DrawSettings, problem: LinearProblem) -> float:
    radius = problem.prior.levels[0].far
    most = np.quantile(np.linalg.norm(problem.places(), axis=1), _MOST_DATA)
    box, least = settings.side(radius), np.ceil(2 * min(radius, most))
    if box < least:
        raise InputError(
            f"a box of {box:g} Mpc/h is too small for this map, which needs at least {least:g}; "
            f"the default is {DrawSettings().side(radius):g}"
        )
    return box


def _drawn(
    constraints: Constraints, own: Prior, box: float, seed: int
) -> tuple[BoxPrior, Solution]:
    """A constrained realisation in the `box`, for a map whose `own` prior is given."""
    prior = BoxPrior(own, box, constraints.blur)
    need = resources.draw_need(prior.grid.size)
    resources.require_memory(need.memory, f"constraining a box of {box:g} Mpc/h")
    tolerance = _TOLERANCE * len(constraints.values) ** 0.5
    posterior = Posterior(prior, constraints.data(prior), tolerance)
    return prior, posterior.realization(stream(seed, "constrained draw"))
