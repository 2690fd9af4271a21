import numpy as np
import pytest

from pecvel.simulation import slabs


@pytest.mark.parametrize("block_bytes", [1, 4000, 2**20])
@pytest.mark.parametrize("size", [16, 22])
def test_distributed_filter_matches_numpy(lattice, monkeypatch, size, block_bytes):
    monkeypatch.setattr(slabs, "_BLOCK_BYTES", block_bytes)
    mesh = lattice(size, 1.0)
    a, b, pattern = np.random.default_rng(size).normal(size=(3, size, size, size))
    kernel = np.fft.rfftn(pattern, norm="ortho").astype(np.complex64)
    fields = [mesh.scatter(a), mesh.scatter(b)]

    slabs.SlabFFT(mesh.slabs).apply(lambda rows, x, y: [y * kernel[:, rows], x + y], fields, fields)

    convolved = np.fft.irfftn(np.fft.rfftn(b) * kernel)
    np.testing.assert_allclose(mesh.gather(fields[0]) / size, convolved, atol=1e-5)
    np.testing.assert_allclose(mesh.gather(fields[1]) / size, a + b, atol=1e-5)
