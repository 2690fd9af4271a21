"""Digests of a user's files, by which the workflow notices a change that dates would not show."""

import hashlib
import json
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_SETTLED_NS = 2 * 10**9
"""A file system's clock can be so coarse that a younger file changes again under the same date."""


class Contents(NamedTuple):
    """What a file holds."""

    digest: str
    redated: bool
    """Whether it has been seen to hold the same under another date."""


def contents_of(path: Path, memory: Path) -> Contents:
    """The contents of a file, which is read only if it has been touched since `memory` saw it."""
    record = memory / hashlib.sha256(bytes(path.absolute())).hexdigest()
    now, stat = time.time_ns(), path.stat()
    # Unlike the date, the time of the inode's last change cannot be set back.
    state = [stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size, stat.st_ino]
    seen, settled, known = [None], False, Contents("", False)
    with suppress(OSError, ValueError):
        seen, settled, digest, redated = json.loads(record.read_bytes())
        known = Contents(digest, redated)
    if settled and seen == state:
        return known
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    found = Contents(digest, digest == known.digest and (known.redated or seen[0] != state[0]))
    # A record that is lost or garbled costs only another reading.
    with suppress(OSError):
        memory.mkdir(parents=True, exist_ok=True)
        record.write_text(json.dumps([state, now - stat.st_ctime_ns > _SETTLED_NS, *found]))
    return found
