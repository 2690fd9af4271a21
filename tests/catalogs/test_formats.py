"""Files as they are published or saved: layouts, encodings, several tables, bad rows and limits."""

import gzip
import io

import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from astropy.io import fits, votable
from astropy.table import Table
from hypothesis import given
from hypothesis import strategies as st

from pecvel.catalogs.dropped import dropped_rows
from pecvel.catalogs.reading.catalog import read_catalog
from pecvel.catalogs.reading.plane_table import read_plane_table
from pecvel.catalogs.reading.settings import TableOptions
from pecvel.core.tables import source
from pecvel.errors import InputError

NAMES = ["id", "glon", "glat", "cz_cmb"]
ROWS = [["é 1", 10.5, -20.25, 3000], ["b 2", 200.0, 45.0, 7000], ["c 3", 310.0, 5.0, 12000]]
CSV = "".join(",".join(map(str, row)) + "\n" for row in [NAMES, *ROWS])
R = '"id" "glon" "glat" "cz_cmb"\n' + "".join(
    f'"{n}" "{name}" {glon} {glat} {cz}\n' for n, (name, glon, glat, cz) in enumerate(ROWS, 7)
)


def assert_rows(catalog, labels=True):
    found = [list(row) for row in zip(*(catalog[name].values for name in NAMES), strict=True)]
    np.testing.assert_allclose([row[1:] for row in found], [row[1:] for row in ROWS])
    assert not labels or [row[0] for row in found] == [row[0] for row in ROWS]


@pytest.mark.parametrize(
    "content",
    [
        R,
        CSV.encode("utf-16"),
        ("\ufeff" + CSV).encode("utf-16-be"),
        ("# in °, ± 1\n" + CSV).encode("cp1252"),
        CSV.replace("\n", "\r"),
        CSV.replace("é ", "e\u0301\xa0"),
        CSV.replace(
            "\n", "\nA3,F8.4,F8.4,I5\n---,deg,deg,km/s\nname,longitude,latitude,speed\n", 1
        ),
        CSV.replace(",", ";").replace(".", ",").replace("12000", "12.000,0"),
        "note\t" + CSV.replace(",", "\t").replace("\n", "\n\t").replace("é 1", '"é 1"'),
        "id\tnote\tglon\tglat\tcz_cmb\n" + "".join("{}\t\t{}\t{}\t{}\t\n".format(*r) for r in ROWS),
        R + "--- --- ---\n",
        "# 1 NAME\n# 2 GLON\n# 3 GLAT\n# 4 CZ\n" + CSV,
        "```csv\n" + CSV + "```\n",
        "#Table\tone:\n" + CSV.replace(",", "\t"),
    ],
    ids=range(14),
)
def test_text_as_programs_save_it(read, content):
    assert_rows(read(content))


@pytest.mark.parametrize(
    "kind", ["ipac", "rdb", "rst", "latex", "aastex", "fixed_width", "fixed_width_two_line"]
)
def test_the_text_formats_of_astropy(read, kind):
    text = io.StringIO()
    Table(rows=ROWS, names=NAMES).write(text, format=f"ascii.{kind}")
    assert_rows(read(text.getvalue()))


@pytest.mark.parametrize("suffix", ["ecsv", "fits"])
def test_a_skycoord_column_in_any_frame(tmp_path, suffix):
    table = Table(rows=[[n, *row[1:]] for n, row in enumerate(ROWS)], names=NAMES)
    table["sky"] = SkyCoord(table["glon"], table["glat"], unit="deg", frame="galactic").fk4
    table["id", "sky", "cz_cmb"].write(tmp_path / f"t.{suffix}")
    assert_rows(read_catalog(tmp_path / f"t.{suffix}"), labels=False)


def several(kind):
    tables = {"notes": Table({"ref": [1]}), "galaxies": Table(rows=ROWS, names=NAMES)}
    tables["galaxies"]["id"] = [1, 2, 3]
    file = io.BytesIO()
    if kind == "fits":
        units = [fits.BinTableHDU(table, name=name) for name, table in tables.items()]
        fits.HDUList([fits.PrimaryHDU(), *units]).writeto(file)
    elif kind == "votable":
        whole = votable.from_table(tables["notes"])
        whole.resources[0].tables.append(votable.from_table(tables["galaxies"]).get_first_table())
        for element, name in zip(whole.iter_tables(), tables, strict=True):
            element.name = name
        whole.to_xml(file)
    else:
        file.write(f"#Table\tnotes:\nref\n1\n\n#Table\tgalaxies:\n{CSV}".encode())
    return file.getvalue()


@pytest.mark.parametrize("kind", ["fits", "votable", "vizier"])
def test_one_table_of_several(read, kind):
    with pytest.raises(InputError, match=r"(?i)2 tables; choose with --table.*1 notes, 2 galaxies"):
        read(several(kind))
    for choice in (2, "2", "Galaxies"):
        assert_rows(read(gzip.compress(several(kind)), table=choice), labels=False)
    with pytest.raises(InputError, match="has no table 3"):
        read(several(kind), table=3)


@pytest.mark.parametrize(
    ("info", "message"),
    [
        ("<INFO value='OVERFLOW' ID='x' name='QUERY_STATUS'/>", "truncated"),
        ('<INFO name="QUERY_STATUS" value="ERROR">timed out</INFO>', "query failed.*timed out"),
        ('<!-- QUERY_STATUS=OVERFLOW --><INFO name="QUERY_STATUS" value="OK"/>', None),
    ],
)
def test_the_status_of_a_query(read, info, message):
    content = several("votable").replace(b"</RESOURCE>", info.encode() + b"</RESOURCE>")
    if message is None:
        assert_rows(read(content, table=2), labels=False)
    else:
        with pytest.raises(InputError, match=message):
            read(content, table=2)


def test_the_columns_that_vizier_adds_yield_to_the_tables_own(read):
    catalog = read("_RAJ2000,_DEJ2000,RAJ2000,DEJ2000,cz_cmb\n1,2,12 30 00,-00 30 00,900\n")
    assert catalog.glon == read("ra,dec,cz_cmb\n187.5,-0.5,900\n").glon


@given(
    st.lists(st.sampled_from(["row", "", "  ", "# note", "#1,2,900,x"]), max_size=8),
    st.sampled_from([",", ";", "\t", " ", "   ", " | "]),
)
def test_a_fault_is_named_by_its_own_row_and_line(tmp_path_factory, above, delimiter):
    lines = [line.replace("row", '1,2,900,"a\nb"') for line in above]
    text = "\n".join(["glon,glat,cz_cmb,note", *lines, "1,95,900,x", "5,6,800,x", ""])
    path = tmp_path_factory.mktemp("lines") / "table.txt"
    path.write_text(text.replace(",", delimiter))
    rows = above.count("row")
    with pytest.raises(InputError, match=rf"row {rows + 1} \(line {len(above) + rows + 2}\)"):
        read_catalog(path)
    catalog = read_catalog(path, drop_bad_rows=True)
    assert list(catalog.row) == [*range(1, rows + 1), rows + 2]
    assert dropped_rows(catalog).get("commented out", 0) == above.count("#1,2,900,x")


def test_ditto_marks_do_not_swallow_rows(read):
    with pytest.raises(InputError, match="line 3 opens a quotation that swallows the rows"):
        read('glon,glat,cz_cmb,note\n1,2,900,a\n1,3,900,"\n1,4,900,b\n1,5,900,"\n')


@pytest.mark.parametrize(
    "row", ["x,1,95,900", "x,1,2", "x,1,2,900,7", "x,1,2,fast", '"x,y",1,2', "#DIV/0!,1,95,900"]
)
def test_a_bad_row_is_refused_or_on_request_dropped_and_counted(read, row):
    text = CSV.replace("b 2", f"{row}\nb 2")
    with pytest.raises(InputError, match=r"row 2 \(line 3\).*--drop-bad-rows"):
        read(text)
    catalog = read(text, drop_bad_rows=True)
    assert_rows(catalog)
    assert (dropped_rows(catalog), list(catalog.row)) == ({"bad value": 1}, [1, 3, 4])


def test_a_column_that_is_mostly_bad_is_never_dropped(read):
    with pytest.raises(InputError, match="swapped"):
        read(CSV.replace("glon,glat", "glat,glon"), drop_bad_rows=True)


def test_a_plane_table_takes_the_same_options(tmp_path):
    (tmp_path / "t").write_text("1.0 2.9 100 5\n10.0 3.1 200 0\n2.0 3.0 250 25\n")
    columns = {"log_radius": "1[kpc]", "log_brightness": 2, "dispersion": 3, "dispersion_err": 4}
    table = read_plane_table(tmp_path / "t", TableOptions(columns=columns, drop_bad_rows=True))
    np.testing.assert_allclose(
        10 ** table[["log_radius", "log_dispersion"]].to_array(), [[1, 2], [100, 250]]
    )
    np.testing.assert_allclose(table.log_dispersion_err * np.log(10), [0.05, 0.1])


def test_input_without_end_is_refused(read, monkeypatch):
    for columns in (6000, 200_000):
        with pytest.raises(InputError, match="line over the limit"):
            read("a," * columns)
    monkeypatch.setattr(source, "_FREE_BYTES", 2**20)
    with pytest.raises(InputError, match="unzips to over"):
        read(gzip.compress(("# " + "a" * 999 + "\n").encode() * 20_000))
