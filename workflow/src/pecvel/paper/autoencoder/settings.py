"""The settings of the autoencoder, and the cases that it is tried on."""

from importlib.util import find_spec
from typing import Literal, Self

from pydantic import Field, model_validator

from pecvel.core.settings import Model
from pecvel.errors import InputError
from pecvel.paper.distant.settings import FEWEST_TRACERS

TRACERS = {
    "control": ["fixed"],
    "gaussian": ["sparse", "dense"],
    "evolved": ["sparse", "dense", "all"],
}
"""Each kind of velocity field, and the tracers that observe it. `all` is every particle."""
CASES = [(field, tracers) for field, kinds in TRACERS.items() for tracers in kinds]
VIEWS = 3
"""Examples from one box: it is seen along each axis, with other tracers and errors."""


class ExampleSettings(Model):
    """The boxes that a network is trained and tested on."""

    training_boxes: int = Field(default=128, ge=2, le=2000)
    """Boxes of each kind of field that the network and the best linear filters learn from."""
    test_boxes: int = Field(default=32, ge=2, le=2000)
    """Further boxes, of other seeds, on which all are scored."""
    box: float = Field(default=250.0, ge=50, le=2000)
    """Side of each periodic box [Mpc/h]."""
    particles: int = Field(default=96, ge=16, le=256, multiple_of=2)
    """Particles a side in each box."""
    mesh: Literal[8, 16, 32, 64] = 32
    """Cells a side of the meshes that the network reads: 8, 16, 32 or 64."""
    dense: float = Field(default=1e-2, gt=0)
    """Mean density of the dense tracers [(h/Mpc)³]."""
    sparse: float = Field(default=3e-4, gt=0)
    """That of the sparse ones, whose noise the control has too [(h/Mpc)³]."""

    @model_validator(mode="after")
    def _has_the_tracers(self) -> Self:
        fewest, most = FEWEST_TRACERS / self.box**3, (self.particles / self.box) ** 3
        if not fewest <= self.sparse < self.dense < most:
            raise ValueError(
                f"sparse must be below dense, and both between {fewest:.3g} "
                f"({FEWEST_TRACERS} tracers) and {most:.3g} (every particle)"
            )
        if self.particles < 2 * self.mesh:
            raise ValueError("particles must be at least twice mesh, or true cells would be empty")
        return self


class TrainingSettings(Model):
    """The network, and what it is asked for."""

    smoothing: float = Field(default=10.0, gt=0, le=50)
    """Standard deviation of the Gaussian that smooths the truth and every estimate [Mpc/h]."""
    channels: int = Field(default=16, ge=4, le=128)
    """Features in each cell of the network's layers."""
    steps: int = Field(default=4000, ge=10, le=1_000_000)
    """Training steps, of one example each."""


class AutoencoderSettings(TrainingSettings, ExampleSettings):
    """The target `autoencoder`. Its distance errors are those of `catalog`."""


def require_library() -> None:
    """Refuse to go on without the extra that trains networks."""
    if not all(map(find_spec, ("jax", "equinox", "optax"))):
        raise InputError(
            "the autoencoder needs pecvel's extra 'network': pip install jax equinox optax"
        )
