"""Fetch the Cosmicflows-4 groups (Tully et al. 2023, VizieR J/ApJ/944/94) from CDS."""

import gzip
import os
import zlib
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.error import HTTPError
from urllib.request import urlopen

from pecvel.catalogs.reading.catalog import read_catalog
from pecvel.core.tables.source import GZIP_MAGIC
from pecvel.errors import InputError

CF4_URL = "https://cdsarc.cds.unistra.fr/ftp/J/ApJ/944/94"
TABLE = "table4.dat"


def _fetch(url: str, timeout: float) -> bytes | None:
    """The file at `url`, unzipped, or None if the server has none."""
    try:
        with urlopen(url, timeout=timeout) as response:
            content = response.read()
        return gzip.decompress(content) if content.startswith(GZIP_MAGIC) else content
    except (OSError, HTTPException, EOFError, ValueError, zlib.error) as error:
        if isinstance(error, HTTPError) and error.code == HTTPStatus.NOT_FOUND:
            return None
        raise InputError(
            f"cannot download {url} ({error}); try again, or fetch ReadMe and {TABLE} by hand"
        ) from None


def download_cf4(
    directory: str | os.PathLike[str], base_url: str = CF4_URL, timeout: float = 60
) -> Path:
    """The path of table4.dat, put in `directory` beside its ReadMe only once both read properly.

    `timeout` [s] is the longest wait for the server at any one time.
    """
    if not base_url.startswith(("http://", "https://")):
        raise InputError(f"the address {base_url!r} must start with https:// or http://")
    folder, names = Path(directory), ("ReadMe", TABLE)
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".download-") as staging:
        for name in names:
            url = f"{base_url.rstrip('/')}/{name}"
            content = _fetch(url, timeout) or _fetch(f"{url}.gz", timeout)
            if not content:
                raise InputError(f"the server has neither {url} nor {name}.gz; check the address")
            Path(staging, name).write_bytes(content)
        try:
            read_catalog(Path(staging, TABLE), preset="cf4-groups")
        except InputError as error:
            cause = str(error).replace(staging + os.sep, "")
            raise InputError(f"{base_url} did not serve Cosmicflows-4: {cause}") from None
        for name in names:
            Path(staging, name).replace(folder / name)
    return folder / TABLE
