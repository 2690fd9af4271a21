"""What the autoencoder learns from: many small boxes, each seen by a distant observer.

The `control` is a Gaussian field, with noise added at the nodes of the mesh. In a `gaussian` field
the tracers lie at random, whatever the flow, as eqs 59-61 assume. An `evolved` field is a
simulation, whose tracers follow the mass. In both, distance errors move the tracers.
"""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from pecvel.core.progress import track
from pecvel.core.stamping import stamped
from pecvel.core.storage import described, labels
from pecvel.core.streams import stream
from pecvel.cosmology.growth import Growth
from pecvel.cosmology.power import Spectrum
from pecvel.mesh.dataset import AXES, coordinates
from pecvel.mesh.grid import Grid, Real, convolve
from pecvel.paper.autoencoder.settings import TRACERS, VIEWS, ExampleSettings
from pecvel.paper.distant.fields import TracerSums
from pecvel.paper.distant.filters import LinearModel
from pecvel.paper.distant.observer import DistantObserver
from pecvel.paper.distant.sparsity import nested_samples
from pecvel.simulation import launch
from pecvel.simulation.limits import check_wavenumbers

_START, _STEPS = 0.1, 10
"""The scale factor at which a simulation starts, and its time steps: those of Figure 5's."""

View = tuple[Real, list[TracerSums]]
"""The true V_z [km/s] on the mesh, and what each kind of tracer shows at d, the sparsest first."""


class ExampleBoxes:
    """Draws the views of boxes. Each method is named after a kind of field."""

    def __init__(self, settings: ExampleSettings, power: xr.Dataset, distance_error: float) -> None:
        spectrum, rate = Spectrum.of(power), float(power["growth_rate"])
        check_wavenumbers(spectrum.k[0], spectrum.k[-1], settings.particles, settings.box)
        self._settings, self._spectrum = settings, spectrum
        self._growth = Growth(float(power.attrs["omega_m"]))
        self.mesh, self._lattice = (
            LinearModel(Grid(size, settings.box), spectrum, rate, distance_error)
            for size in (settings.mesh, settings.particles)
        )
        self.control_noise = float(self.mesh.noise(settings.sparse, centred=False).max())

    def control(self, rng: np.random.Generator) -> Iterator[View]:
        """One tracer at each node, whose error has the white power `control_noise`."""
        grid = self.mesh.grid
        for _ in range(VIEWS):
            truth = _gaussian_field(grid, self.mesh.signal, rng)
            noise = _gaussian_field(grid, np.array([self.control_noise], np.float32), rng)
            yield truth, [TracerSums(grid, np.ones_like(truth), truth + noise)]

    def gaussian(self, rng: np.random.Generator) -> Iterator[View]:
        """Particles that stay on their lattice, with the velocities of linear theory."""
        grid = self._lattice.grid
        position = np.indices(3 * [grid.size], np.float32).reshape(3, -1).T * grid.spacing
        velocity = np.zeros_like(position)
        for _ in range(VIEWS):
            velocity[:, 2] = _gaussian_field(grid, self._lattice.signal, rng).ravel()
            yield self._observed(position, velocity, rng)

    def evolved(self, rng: np.random.Generator) -> Iterator[View]:
        """The particles of a simulation at z = 0."""
        from pecvel.simulation.initial import gaussian_density, lpt_particles
        from pecvel.simulation.integrator import evolve
        from pecvel.simulation.slabs import Slabs

        with launch.world(1) as comm:
            slabs = Slabs(comm, self._lattice.grid)
            density = gaussian_density(slabs, self._spectrum, rng)
            particles = lpt_particles(slabs, density, self._growth.at(_START))
            evolve(particles, self._growth, _STEPS)
        for turn in range(VIEWS):
            turned = (np.roll(particles[name], turn, axis=1) for name in ("position", "velocity"))
            yield self._observed(next(turned), next(turned), rng)

    def _observed(self, position: Real, velocity: Real, rng: np.random.Generator) -> View:
        vector, settings = ("particle", "component"), self._settings
        columns = {"position": (vector, position), "velocity": (vector, velocity)}
        snapshot = xr.Dataset(columns, attrs={"box": settings.box, "scale_factor": 1})
        snapshot["id"] = "particle", np.arange(len(position))
        observer = DistantObserver(snapshot, self.mesh.distance_error, rng)
        densities = settings.sparse, settings.dense, observer.particle_density
        truth, samples = nested_samples(observer, self.mesh.grid, densities)
        return truth.mean_velocity(), list(samples)


def _gaussian_field(grid: Grid, power: Real, rng: np.random.Generator) -> Real:
    white = rng.standard_normal(3 * [grid.size], np.float32)
    return convolve(white, np.sqrt(power / grid.spacing**3))


@stamped("autoencoder_examples")
def make_examples(
    settings: ExampleSettings,
    power: xr.Dataset,
    *,
    field: str,
    part: str,
    seed: int,
    distance_error: float,
) -> xr.Dataset:
    """The `truth` of each example, and the `count` and `momentum` of its tracers placed at d.

    `field` is a key of `TRACERS`, and `part` is "training" or "test", which share no random
    numbers. Successive `VIEWS` examples come from one box.
    """
    boxes, number = (
        ExampleBoxes(settings, power, distance_error),
        getattr(settings, f"{part}_boxes"),
    )
    grid, tracers = boxes.mesh.grid, TRACERS[field]
    truth = np.empty((VIEWS * number, *3 * [grid.size]), np.float32)
    count, momentum = np.empty((2, len(tracers), *truth.shape), np.float32)
    for box in track(range(number), f"{field} {part} boxes"):
        views = getattr(boxes, field)(stream(seed, f"autoencoder {field} {part} box {box}"))
        for example, (velocity, samples) in enumerate(views, VIEWS * box):
            truth[example] = velocity
            for kind, cells in enumerate(samples[: len(tracers)]):
                count[kind, example], momentum[kind, example] = cells.count, cells.momentum
    dims = ("tracers", "example", *AXES)
    attrs = {"field": field, "box": grid.box, "distance_error": distance_error}
    return xr.Dataset(
        {
            "truth": described(dims[1:], truth, "km/s", "true line-of-sight velocity"),
            "count": described(dims, count, "1", "cloud-in-cell count of tracers"),
            "momentum": described(dims, momentum, "km/s", "cloud-in-cell sum of velocities"),
        },
        coordinates(grid) | {"tracers": labels("tracers", tracers, "kind of tracers")},
        attrs | {"noise_power": boxes.control_noise} if field == "control" else attrs,
    )
