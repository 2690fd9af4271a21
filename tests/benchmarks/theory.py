"""P(r|d) and the Gibbs sampler beside plain NumPy, and each figure from nothing, on one core."""

import argparse
import json
import os
import sys
import tempfile
import time

import numpy as np
from measure import BIN, measure

from pecvel.catalogs.toy import ToyModel
from pecvel.fields.joint_posterior import LineOfSight
from pecvel.indicators.conditional import true_given_observed

GALAXIES, STEPS = 10**6, 10**5
# The plain methods are linear in the size of the job, so they do this share and are scaled up.
PLAIN_SHARE = 0.05
FIGURES = [
    "fig1",
    "fig2",
    "fig3",
    "fig6",
    "fls",
    "fundamental_plane",
    "forward_selection",
    "resampling",
]
ONE_CORE = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def posterior(d, sigma, rng):
    each = true_given_observed(d, sigma, ToyModel().prior)
    return each.mean(), each.variance(), each.sample(rng)


def plain_posterior(d, sigma, rng):
    """Every galaxy integrated over one grid of 2000 distances, in blocks that stay in cache."""
    r = np.arange(0.05, 200, 0.1)
    prior, log_r, parts = ToyModel().prior(r), np.log(r), []
    for rows in np.array_split(np.arange(d.size), d.size // 64):
        weight = prior * np.exp(-0.5 * ((log_r - np.log(d[rows, None])) / sigma[rows, None]) ** 2)
        weight /= weight.sum(axis=1, keepdims=True)
        mean, cell = weight @ r, (weight.cumsum(axis=1) > rng.random((rows.size, 1))).argmax(axis=1)
        parts.append((mean, weight @ r**2 - mean**2, r[cell]))
    return np.concatenate(parts, axis=1)


def gibbs(steps, rng):
    from pecvel.fields.gibbs import gibbs_sample

    return gibbs_sample(LineOfSight(), steps, rng, burn_in=0).r


def plain_gibbs(steps, rng):
    """The same chain on the same grid: a Cholesky factor, and one NumPy step at a time."""
    model = LineOfSight()
    r = model.cells(0.25).midpoints
    covariance = model.field_rms**2 * np.exp(-np.abs(r - r[:, None]) / model.coherence)
    factor, log_term = np.linalg.cholesky(covariance), model.log_distance_term(r)[0]
    implied, cell, chain = 100 * (model.s - r), r.size // 2, np.empty(steps)
    for step in range(steps):
        field = factor @ rng.standard_normal(r.size)
        residual = implied[cell] - field[cell] - rng.normal(0, model.sigma_v)
        field += covariance[cell] * residual / (model.field_rms**2 + model.sigma_v**2)
        total = np.exp(log_term - 0.5 * ((implied - field) / model.sigma_v) ** 2).cumsum()
        cell = np.searchsorted(total, total[-1] * rng.random())
        chain[step] = r[cell]
    return chain


def work(job, method):
    """Print the seconds that the whole job takes, and a mean distance to compare."""
    rng, share = np.random.default_rng(1), PLAIN_SHARE if method == "plain" else 1
    if job == "gibbs":
        function, arguments = plain_gibbs if method == "plain" else gibbs, [int(share * STEPS)]
        function(10, rng)
    else:
        function = plain_posterior if method == "plain" else posterior
        d, own = rng.uniform(5, 220, GALAXIES), rng.uniform(0.1, 0.3, GALAXIES)
        sigma = own if job == "own" else np.full(GALAXIES, ToyModel().sigma_ln)
        arguments = [array[: int(share * GALAXIES)] for array in (d, sigma)]
    start = time.perf_counter()
    result = function(*arguments, rng)
    seconds = (time.perf_counter() - start) / share
    print(json.dumps([seconds, np.mean(result if job == "gibbs" else result[0][:1000])]))


def library():
    jobs = {
        "shared": "10⁶ galaxies, one scatter",
        "own": "10⁶ galaxies, a scatter each",
        "gibbs": "10⁵ Gibbs steps, compiled",
    }
    print(f"{'':30}{'pecvel s':>9}{'GB':>6}{'plain s':>9}{'ratio':>7}  mean r: pecvel, plain")
    for job, title in jobs.items():
        ours, plain = (
            measure(sys.executable, __file__, "--work", job, method, env=ONE_CORE)
            for method in ("pecvel", "plain")
        )
        (fast, mean), (slow, check) = json.loads(ours.output), json.loads(plain.output)
        cost = f"{fast:9.2f}{ours.memory / 1e9:6.2f}{slow:9.2f}{slow / fast:7.1f}"
        print(f"{title:30}{cost}  {mean:.3f}, {check:.3f}", flush=True)


def figure(name):
    """From an empty folder and an empty Numba cache, Snakemake's start-up included."""
    with tempfile.TemporaryDirectory() as folder:
        target, environment = f"results/paper/figures/{name}.pdf", {"NUMBA_CACHE_DIR": folder}
        cost = measure(BIN / "pecvel", "run", target, "-c1", cwd=folder, env=ONE_CORE | environment)
    print(f"{name + ' from nothing':30}{cost.seconds:9.2f}{cost.memory / 1e9:6.2f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--figures", nargs="*", default=FIGURES, choices=FIGURES)
    parser.add_argument("--work", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.work:
        work(*arguments.work)
        return
    library()
    for name in arguments.figures:
        figure(name)


if __name__ == "__main__":
    main()
