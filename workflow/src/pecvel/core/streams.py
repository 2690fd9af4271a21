"""Random numbers keyed by what they are for, never by rank or file order."""

import zlib

import numpy as np
from numpy.typing import NDArray


def stream(seed: int, purpose: str) -> np.random.Generator:
    """A generator for one purpose, independent of those of other seeds and purposes."""
    return np.random.default_rng([zlib.crc32(purpose.encode()), seed])


class Keyed:
    """Random numbers that depend only on a label, such as a mesh plane or a particle id."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._key = rng.integers(2**64, dtype=np.uint64)

    def generator(self, label: int) -> np.random.Generator:
        """A whole generator for one label."""
        return np.random.default_rng([int(self._key), label])

    def _bits(self, ids: NDArray[np.integer]) -> NDArray[np.uint64]:
        # Element `id` of the SplitMix64 sequence. NumPy's generators cannot jump to an array
        # of positions.
        z = ids.astype(np.uint64)
        z *= np.uint64(0x9E3779B97F4A7C15)
        z += self._key
        z ^= z >> np.uint64(30)
        z *= np.uint64(0xBF58476D1CE4E5B9)
        z ^= z >> np.uint64(27)
        z *= np.uint64(0x94D049BB133111EB)
        z ^= z >> np.uint64(31)
        return z

    def uniform(self, ids: NDArray[np.integer]) -> NDArray[np.float64]:
        """One deviate in [0, 1) for each id."""
        return (self._bits(ids) >> np.uint64(11)).view(np.int64).astype(np.float64) * 2.0**-53

    def normal(self, ids: NDArray[np.integer]) -> NDArray[np.float32]:
        """One standard normal deviate for each id (Box-Muller, on 40 and 24 bits)."""
        bits = self._bits(ids)
        tail = (bits >> np.uint64(24)).view(np.int64).astype(np.float32)
        turn = (bits & np.uint64(2**24 - 1)).view(np.int64).astype(np.float32)
        radius = np.sqrt(-2 * np.log((tail + 0.5) * 2.0**-40))
        return radius * np.cos(turn * (2 * np.pi * 2.0**-24))
