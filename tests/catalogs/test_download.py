import gzip

import pytest

from pecvel.catalogs.download import download_cf4
from pecvel.catalogs.reading.catalog import read_catalog
from pecvel.errors import InputError
from sky import CF4_BYTES, RULE, serving

README = f"""File Summary:
{RULE}
 FileName   Lrecl  Records  Explanations
{RULE}
table4.dat    118        2  Invented groups
{RULE}

{CF4_BYTES}Note (1): none
{RULE}
"""
ROWS = "".join(
    f"{i:7} {33 + i:6.3f} 0.400{4000 * i:24}{10 * i:65.4f} {-5 * i:8.4f}\n" for i in (1, 2)
).encode()


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A folder with a ReadMe, and the loopback address at which it is served."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    folder = tmp_path / "served"
    folder.mkdir()
    (folder / "ReadMe").write_text(README)
    with serving(folder) as url:
        yield folder, url


@pytest.mark.parametrize(
    ("name", "pack"), [("table4.dat", bytes), ("table4.dat.gz", gzip.compress)]
)
def test_download_is_readable(server, tmp_path, name, pack):
    folder, url = server
    (folder / name).write_bytes(pack(ROWS))
    for path in (download_cf4(tmp_path / "cf4", url), folder / name):
        catalog = read_catalog(path)
        assert catalog.preset == "cf4-groups"
        assert (list(catalog.cz_cmb), list(catalog.glat)) == ([4000, 8000], [-5, -10])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "has neither"),
        (gzip.compress(ROWS)[:-9], "cannot download"),
        (ROWS[:119], "ReadMe lists 2"),
        (ROWS[:-3], "row 2 is shorter"),
        (b"<!DOCTYPE html><p>Wait</p>", "web page"),
    ],
    ids=range(5),
)
def test_a_failed_download_leaves_nothing(server, tmp_path, content, message):
    folder, url = server
    if content:
        (folder / "table4.dat.gz").write_bytes(content)
    with pytest.raises(InputError, match=message):
        download_cf4(tmp_path / "cf4", url)
    assert not list((tmp_path / "cf4").iterdir())
