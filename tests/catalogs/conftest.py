import pytest

from pecvel.catalogs.reading.catalog import read_catalog


@pytest.fixture
def read(tmp_path):
    """Read a catalogue from text or bytes."""

    def read(content, **options):
        path = tmp_path / "table.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_catalog(path, **options)

    return read
