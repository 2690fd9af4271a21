"""Why and how the coupled filter takes the flow's monopole from redshift space.

Averaged over the sky, s − r̄(d) cannot be trusted, for two reasons. An error in the selection
function shifts r̄ by a function of d alone. And even with the exact selection, the filter weighs
regions by volume, whereas s − r̄ averages to zero by number; the difference is second order in δ,
and passes for an outflow of some 25 km/s. So every smooth function of d that a selection could
cause is marginalised. The same shells' mean velocity at fixed s, which needs no selection, is
added as a few more rows.
"""

import numpy as np
from scipy.sparse import csr_array

from pecvel.core.checks import Array
from pecvel.fields.radial import knots_between, log_splines
from pecvel.fields.wiener.data import Data
from pecvel.fields.wiener.noise import Noise, Nuisance
from pecvel.fields.wiener.operators import Mixed, Stacked
from pecvel.fields.wiener.sightlines import Weights

_SELECTION_FREEDOM = 3.0
"""The prior width of each spline coefficient of ln S: far more than any fit gets wrong."""


def with_redshift_monopole(
    data: Data, weights: Weights, placed: Data, at: Array
) -> tuple[Data, Array]:
    """`data` with its monopole replaced by that of `placed`, whose galaxies lie `at` [Mpc/h].

    Also returns the matrix that makes the added rows from the rows of `placed`.
    """
    knots = knots_between(*np.log([weights.radius.min(), weights.radius.max()]))
    # A change ε(r) in ln S moves r̄ by Cov(r, ε | d).
    lever = weights.density_weight()
    shifts = csr_array((lever, np.arange(len(lever)), weights.start))
    templates = (shifts @ log_splines(knots, weights.radius)).toarray()

    sigma = np.sqrt(placed.variance)[:, None]
    shells, strength, _ = np.linalg.svd(log_splines(knots, at).toarray() / sigma, False)
    # Orthonormal shells have independent noise of unit variance.
    average = (shells[:, strength > 1e-3 * strength[0]] / sigma).T
    both = Data(
        Stacked(data.operator, Mixed(average, placed.operator)),
        np.append(data.values, average @ placed.values),
        Noise.stacked(data.noise, Noise(np.ones(len(average)))),
    )
    templates = np.pad(templates, [(0, len(average)), (0, 0)])
    return both.marginalising(selection=Nuisance(templates, _SELECTION_FREEDOM)), average
