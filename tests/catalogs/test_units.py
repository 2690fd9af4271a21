"""A stated unit or equinox is honoured or refused."""

import io

import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from astropy.table import Table

from pecvel.errors import InputError

LN10 = np.log(10)


def row(heading, cells, above=""):
    return f"{above}glon,glat,cz_cmb,{heading}\n100,20,7000,{cells}\n"


@pytest.mark.parametrize(
    ("heading", "cells", "expected"),
    [
        ("mu,mu_err [mmag]", "35,430", {"mu_err": 0.43}),
        ("mu (TF),mu_err (mag)", "35,0.4", {"mu": 35, "mu_err": 0.4}),
        ("distance,distance_err [%]", "100,20", {"mu": 35, "mu_err": 1 / LN10}),
        ("distance [kpc],distance_err", "1e5,2e4", {"mu": 35, "mu_err": 1 / LN10}),
        ("distance [dex(Mpc)],distance_err", "2,0.08", {"mu": 35, "mu_err": 0.4}),
        ("distance,distance_err [dex]", "100,0.08", {"mu": 35, "mu_err": 0.4}),
        (
            "mag,width,width_err",
            "9,400,20",
            {"log_width": np.log10(400), "log_width_err": 0.05 / LN10},
        ),
        ("log_width [m/s]", "4e5", {"log_width": np.log10(400)}),
        ("log_width [km/s],log_width_err", "2.5,0.02", {"log_width": 2.5, "log_width_err": 0.02}),
        ("log_width,log_width_err [%]", "2.5,5", {"log_width_err": 0.05 / LN10}),
        (
            "log_radius [arcsec],dispersion",
            "1,200",
            {"log_radius": -1.31443, "log_dispersion": 2.30103},
        ),
        ("log_brightness [mag/arcsec2]", "20", {"log_brightness": -8}),
        ("mag (K)", "11", {"mag": 11}),
    ],
)
def test_a_unit_is_converted(read, heading, cells, expected):
    catalog = read(row(heading, cells))
    assert {name: catalog[name].item() for name in expected} == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    "heading",
    ["mu,mu_err [%]", "mu,mu_err (km/s)", "mu [Mpc],mu_err", "mu,mu_err [millimags]", "mag [Jy],x"],
)
def test_a_unit_that_cannot_be_converted_is_refused(read, heading):
    with pytest.raises(InputError, match="has the unit"):
        read(row(heading, "35,0.4"))


def test_a_groups_dispersion_is_no_observable(read):
    assert "log_dispersion" not in read(row("mag,dispersion", "11,0"))


def test_square_brackets_mean_a_logarithm_at_cds(read):
    table = Table.read(
        row("distance,distance_err", "2.0,0.08") + "9,9,700,1.0,0.08\n", format="ascii.csv"
    )
    table["distance"].unit, text = "dex(Mpc)", io.StringIO()
    table.write(text, format="ascii.mrt")
    assert "[Mpc]" in text.getvalue()
    assert list(read(text.getvalue()).mu) == pytest.approx([35, 30])
    vizier = row("distance,distance_err\ndeg,deg,km/s,[Mpc],[Mpc]", "2,0.08")
    assert read(vizier).mu == pytest.approx(35)
    assert read(row("distance,distance_err\n[deg],[deg],[km/s],[Mpc],[Mpc]", "100,8")).mu == 35


def test_a_row_of_units_with_gaps_is_not_guessed(read):
    with pytest.raises(InputError, match="line 2 has too few units"):
        read("glon glat cz_cmb mu mu_err\ndeg deg mmag\n1 2 7000 35 430\n")
    assert read("glon glat cz_cmb [m/s]\n1 2 7e6\n").cz_cmb == 7000


SKY = SkyCoord(187.5, -0.5, unit="deg")
OLD = SKY.fk4
VOTABLE = f"""<VOTABLE version="1.3"><RESOURCE><COOSYS ID="c" system="eq_FK4"/><TABLE>
<FIELD name="ra" ref="c" datatype="double"/><FIELD name="dec" ref="c" datatype="double"/>
<FIELD name="cz_cmb" datatype="double"/><DATA><TABLEDATA>
<TR><TD>{OLD.ra.deg}</TD><TD>{OLD.dec.deg}</TD><TD>900</TD></TR>
</TABLEDATA></DATA></TABLE></RESOURCE></VOTABLE>"""
B1950 = f"\n{OLD.ra.deg},{OLD.dec.deg},900\n"


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("RA (B1950),Dec (B1950),cz_cmb" + B1950, {}),
        ("RAB1950,DEB1950,cz_cmb" + B1950, {}),
        ("# Equinox = 1950.0\nra,dec,cz_cmb" + B1950, {}),
        ("# in B1950\nra,dec,cz_cmb" + B1950, {"ra": "ra[B1950]"}),
        (VOTABLE, {}),
        (f"{SKY.ra.rad} {SKY.dec.rad} 900\n", {"ra": "1[rad]", "dec": 2, "cz_cmb": 3}),
        ("a,b,cz_cmb\n12.5,-0.5,900\n", {"ra": "a [h]", "dec": "b"}),
        ("ra[deg],dec,cz_cmb\n187:30:00,-0:30:00,900\n", {}),
        ("ra (J2000),dec (J2000),cz_cmb\n12:30:00,-0:30:00,900\n", {}),
    ],
    ids=range(9),
)
def test_positions_in_any_unit_and_equinox(read, text, columns):
    catalog = read(text, columns=columns)
    found = [catalog.glon.item(), catalog.glat.item()]
    assert found == pytest.approx([SKY.galactic.l.deg, SKY.galactic.b.deg], abs=3e-4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ra,dec,cz_cmb\n12.5,3,900\n", "may be in hours"),
        ("ra[deg],dec,cz_cmb\n12:30:00,3,900\n", "may be in hours"),
        ("# in B1950\nra,dec,cz_cmb" + B1950, "which equinox"),
        ("ra (B1950),dec (J2000),cz_cmb" + B1950, "different equinoxes"),
    ],
)
def test_doubtful_positions_are_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
