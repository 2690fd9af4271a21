"""A network together with its optimiser. Only this module and `network` import the extra."""

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from jax.flatten_util import ravel_pytree

from pecvel.mesh.grid import Real
from pecvel.paper.autoencoder.network import Autoencoder

RATE = 6e-3
"""The highest learning rate."""
_WARM_UP = 0.02
"""The share of the steps over which the rate rises. It then falls evenly to zero."""


class Learner:
    """Learns to map two meshes to one, all of order unity, by least squares.

    `window` is the transform of the smoothing under which they are compared.
    """

    def __init__(self, window: Real, channels: int, rng: np.random.Generator) -> None:
        self._window = jnp.asarray(window)
        self._network = Autoencoder(len(window), 2, channels, 1, rng)
        self._state = _start(self._network)

    def learn(self, inputs: Real, truth: Real, progress: float) -> None:
        """Take one step on one example, at this fraction of the way through the training."""
        rate = RATE * min(progress / _WARM_UP, 1 - progress)
        stepped = _step(self._network, self._state, inputs, truth, self._window, rate)
        self._network, self._state = jax.block_until_ready(stepped)

    def __call__(self, inputs: Real) -> Real:
        """The smoothed estimate (x, y, z, 1) from `inputs` (x, y, z, 2)."""
        return np.array(_estimate(self._network, inputs, self._window))

    def weights(self) -> Real:
        """Every weight, in the order of `jax.flatten_util.ravel_pytree`."""
        return np.array(ravel_pytree(self._network)[0])


def _smoothed(mesh: Array, window: Array) -> Array:
    return jnp.fft.irfftn(jnp.fft.rfftn(mesh[..., 0]) * window)[..., None]


@jax.jit
def _estimate(network: Autoencoder, inputs: Real, window: Array) -> Array:
    return _smoothed(network(inputs), window)


@jax.jit
def _start(network: Autoencoder) -> optax.OptState:
    return optax.contrib.muon(RATE).init(network)


@jax.jit
def _step(
    network: Autoencoder,
    state: optax.OptState,
    inputs: Real,
    truth: Real,
    window: Array,
    rate: float,
) -> tuple[Autoencoder, optax.OptState]:
    def squared_error(network: Autoencoder) -> Array:
        return jnp.mean(_smoothed(network(inputs) - truth, window) ** 2)

    # Where the noise is low, Muon needs several times fewer steps than Adam.
    optimiser = optax.contrib.muon(rate)
    updates, state = optimiser.update(jax.grad(squared_error)(network), state, network)
    return optax.apply_updates(network, updates), state
