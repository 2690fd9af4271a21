"""Saving a simulation between time steps, and taking it up again.

Each rank keeps its own rows in their order, so a resumed run gives the same bits as an unbroken
one. A checkpoint counts only once rank 0 has written the manifest that describes it.
"""

import hashlib
import json
import os
import sys
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from pecvel.core.storage import atomic
from pecvel.simulation.particles import Particles

_SAMPLE_STRIDE = 1009
_BLOCK_BYTES = 2**24


class Checkpoints:
    """The checkpoints in `folder` of a run that starts from `particles`. Collective throughout.

    One is saved whenever `seconds` of wall time have passed. `origin` holds whatever else decides
    the result, in a form that JSON can store: a checkpoint of any other origin is never used.
    """

    def __init__(self, folder: Path, seconds: float, particles: Particles, origin: Any) -> None:
        self._folder, self._manifest = folder, folder / "manifest.json"
        self._seconds, self._last = seconds, time.monotonic()
        self._particles, self._comm = particles, particles.comm
        # Any change of the linear power or the seed moves every particle, so a sample shows it.
        sample = [zlib.crc32(c[::_SAMPLE_STRIDE].tobytes()) for c in particles.columns().values()]
        described = json.dumps([origin, self._comm.allgather(sample)], sort_keys=True, default=str)
        self._key = hashlib.sha256(described.encode()).hexdigest()[:16]

    def resume(self) -> int:
        """Load the particles of this run's checkpoint, if there is one; the steps already done."""
        manifest = self._comm.bcast(self._read_manifest() if self._comm.rank == 0 else None)
        if manifest is None:
            return 0
        if manifest.get("key") != self._key:
            self._say("the checkpoint is of other settings, inputs, code or ranks; starting afresh")
            return 0
        rows, checksum = manifest["ranks"][self._comm.rank]
        path = self._path(manifest["step"])
        # Checked before it is loaded, as loading overwrites the initial conditions.
        if not all(self._comm.allgather(_checksum(path) == checksum)):
            self._say("the checkpoint is damaged; starting afresh")
            return 0
        self._particles.resize(0)
        self._particles.resize(rows)
        with path.open("rb") as file:
            for column in self._particles.columns().values():
                file.readinto(column.data)
        self._say(f"resuming after step {manifest['step']}")
        return manifest["step"]

    def offer(self, step: int) -> None:
        """Save the particles as they are after `step` steps, if it is time to."""
        if not self._comm.bcast(time.monotonic() - self._last >= self._seconds):
            return
        records = self._comm.allgather(self._write(self._path(step)))
        saved = all(records) and self._comm.bcast(
            self._comm.rank == 0 and self._commit(step, records)
        )
        if not saved:
            # The simulation itself is unharmed, and so is the last checkpoint.
            self._say(f"cannot write a checkpoint in {self._folder}; going on without it")
            with suppress(OSError):
                self._path(step).unlink()
        self._last = time.monotonic()

    def _path(self, step: int) -> Path:
        return self._folder / f"{self._key}-{step}-{self._comm.rank}.particles"

    def _read_manifest(self) -> dict[str, Any] | None:
        with suppress(OSError, ValueError):
            return json.loads(self._manifest.read_bytes())
        return None

    def _write(self, path: Path) -> tuple[int, int] | None:
        """This rank's rows and their checksum, or None if they could not be stored."""
        checksum = 0
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                for column in self._particles.columns().values():
                    file.write(column.data)
                    checksum = zlib.crc32(column.data, checksum)
                file.flush()
                os.fsync(file.fileno())
            return len(self._particles), checksum
        return None

    def _commit(self, step: int, records: list[Any]) -> bool:
        try:
            with atomic(self._manifest) as partial:
                partial.write_text(json.dumps({"key": self._key, "step": step, "ranks": records}))
        except OSError:
            return False
        for path in self._folder.glob("*.particles"):
            if not path.name.startswith(f"{self._key}-{step}-"):
                path.unlink(missing_ok=True)
        return True

    def _say(self, news: str) -> None:
        if self._comm.rank == 0:
            print(news, file=sys.stderr, flush=True)


def _checksum(path: Path) -> int | None:
    checksum = 0
    with suppress(OSError), path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            checksum = zlib.crc32(block, checksum)
        return checksum
    return None
