"""A small convolutional encoder-decoder on a periodic cube, with skip connections (a U-Net).

Meshes have the shape (x, y, z, channel), with which a processor's convolutions are fastest.
"""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

_COARSEST = 4
"""Cells a side at the bottom, where two convolutions reach across the whole box."""


def _weights(rows: int, columns: int, rng: np.random.Generator, scale: float = 1.0) -> Array:
    return jnp.asarray(rng.normal(0, scale / rows**0.5, (rows, columns)).astype(np.float32))


def _fold(mesh: Array) -> Array:
    """A mesh of half the side, with each 2³ cells as the channels of one."""
    n = len(mesh) // 2
    return mesh.reshape(n, 2, n, 2, n, 2, -1).transpose(0, 2, 4, 1, 3, 5, 6).reshape(n, n, n, -1)


def _unfold(mesh: Array) -> Array:
    """The inverse of `_fold`."""
    n = len(mesh)
    cells = mesh.reshape(n, n, n, 2, 2, 2, -1).transpose(0, 3, 1, 4, 2, 5, 6)
    return cells.reshape(2 * n, 2 * n, 2 * n, -1)


def convolution(mesh: Array, kernel: Array) -> Array:
    """A periodic convolution, whose `kernel` has a row for each offset (y, z, x) and channel."""
    # With the neighbours in x as channels it is two-dimensional, which XLA does five times faster.
    planes = jnp.concatenate([jnp.roll(mesh, shift, axis=0) for shift in (1, 0, -1)], axis=-1)
    padded = jnp.pad(planes, [(0, 0), (1, 1), (1, 1), (0, 0)], mode="wrap")
    square, layout = kernel.reshape(3, 3, -1, kernel.shape[1]), ("NHWC", "HWIO", "NHWC")
    return jax.lax.conv_general_dilated(padded, square, (1, 1), "VALID", dimension_numbers=layout)


class Block(eqx.Module):
    """A periodic 3³ convolution and then a perceptron in each cell, each added to its input."""

    kernel: Array
    widen: Array
    bias: Array
    narrow: Array

    def __init__(self, channels: int, rng: np.random.Generator) -> None:
        self.kernel = _weights(27 * channels, channels, rng, 0.3)
        self.widen = _weights(channels, 2 * channels, rng)
        self.bias = jnp.zeros(2 * channels)
        self.narrow = _weights(2 * channels, channels, rng, 0.3)

    def __call__(self, mesh: Array) -> Array:
        mesh += convolution(mesh, self.kernel)
        return mesh + jax.nn.silu(mesh @ self.widen + self.bias) @ self.narrow


class Autoencoder(eqx.Module):
    """Maps `inputs` meshes of `size`³ cells to `outputs` meshes.

    It halves the mesh, encodes it, adds what a coarser autoencoder makes of that, decodes it and
    doubles it again. The coarsest sees the whole box, as the velocity's long reach requires.
    """

    down: Array
    encode: Block
    coarser: "Autoencoder | None"
    decode: Block
    up: Array

    def __init__(
        self, size: int, inputs: int, channels: int, outputs: int, rng: np.random.Generator
    ) -> None:
        self.down = _weights(8 * inputs, channels, rng)
        self.encode, self.decode = Block(channels, rng), Block(channels, rng)
        self.up = _weights(channels, 8 * outputs, rng, 0.3)
        deeper = size > 2 * _COARSEST
        self.coarser = Autoencoder(size // 2, channels, channels, channels, rng) if deeper else None

    def __call__(self, meshes: Array) -> Array:
        features = self.encode(_fold(meshes) @ self.down)
        if self.coarser is not None:
            features += self.coarser(features)
        return _unfold(self.decode(features) @ self.up)
