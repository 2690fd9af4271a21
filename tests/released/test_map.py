"""A map of 40 invented galaxies, as version 0.1.0 stored it."""

from pathlib import Path

import pytest
from astropy.io import fits

from pecvel import plot
from pecvel.core import storage
from pecvel.core.render import render
from pecvel.errors import InputError
from pecvel.reconstruct.fits_file import write_fits
from pecvel.reconstruct.summary import summary


def test_it_is_still_summarised_exported_and_drawn(tmp_path):
    old = storage.read(Path(__file__).with_name("map.nc")).load()
    printed = summary(old)
    assert f"{float(old.H0):.2f} ± {float(old.H0_error):.2f}" in printed
    assert "min. variance, 150 Mpc/h" in printed
    write_fits(old, tmp_path / "map.fits")
    assert (old.density.values == fits.getdata(tmp_path / "map.fits", "DENSITY").T).all()
    for view in ("bulk_flow", "residuals"):
        render(f"pecvel.reconstruct.figures.{view}", old, [tmp_path / f"{view}.pdf"])
    with pytest.raises(InputError, match="reconstruct it again"):
        render("pecvel.reconstruct.figures.monopole", old, [tmp_path / "monopole.pdf"])


def test_its_path_is_plotted_in_every_view_that_it_has():
    path = Path(__file__).with_name("map.nc")
    views = ["slices", "clusters", "sky", "bulk_flow", "residuals", "hubble_diagram"]
    assert plot.views(path) == views
    assert "SGX" in plot(path).axes[0].get_xlabel()
    with pytest.raises(InputError, match="no view 'monopole'; it has slices, clusters"):
        plot(path, "monopole")
