import numpy as np
import pytest

from pecvel.cosmology.table import read_power_table
from pecvel.errors import InputError
from support import toy_spectrum

SPECTRUM = toy_spectrum()
ROWS = list(zip(SPECTRUM.k.tolist(), SPECTRUM.power.tolist(), strict=True))


def rows(layout, rows=ROWS):
    return "".join(layout.format(*row) for row in rows)


def read(tmp_path, text):
    (tmp_path / "p.txt").write_bytes(text.encode())
    return read_power_table(tmp_path / "p.txt", 0.8102)


PLAIN = rows("{} {}\n")
SAVED = {
    "plain": PLAIN,
    "camb": "#   k/h    P\n" + rows("   {:.16E}    {:.16E}\n"),
    "class": "# at z=0\n# 1:k (h/Mpc)  2:P (Mpc/h)^3\n" + PLAIN,
    "fortran": rows("{:.16e} {:.16e}\n").replace("e", "D"),
    "windows csv": "\ufeffk,Pk\r\n" + rows("{},{}\r\n") + ",\r\n",
    "quoted": '"k","P"\n' + rows('"{}", "{}"\n'),
    "decimal commas": "k;P\n" + rows("{};{}\n").replace(".", ","),
    "decimal commas and spaces": PLAIN.replace(".", ","),
    "title and gaps": "2018 Planck linear power\n\nK\tP(K)\n" + rows("{}\t{}\n\n"),
    "descending": rows("{} {}\n", ROWS[::-1]),
    "named in another order": "n,P,k\n" + rows("7,{1},{0}\n"),
    "comments": rows("{} {} # fine\n# 1 2\n"),
}


@pytest.mark.parametrize("form", SAVED)
def test_every_ordinary_form_gives_the_same_spectrum(tmp_path, form):
    spectrum = read(tmp_path, SAVED[form])
    np.testing.assert_array_equal(spectrum.k, SPECTRUM.k)
    np.testing.assert_array_equal(spectrum.power, SPECTRUM.power)


FAULTY = {
    "no rows of numbers": "",
    r"line 301\) has 1 cells instead of 2": PLAIN + "200\n",
    r"line 1\), column col2: 'oops'": "1e-5 oops\n" + PLAIN,
    r"line 2\), column k: 'n/a'": "k P\nn/a 3.5\n" + PLAIN,
    r"line 301\), column col2: 'nan'": PLAIN + "200 nan\n",
    "not logarithms": rows("{} {}\n", np.log10(ROWS)),
    "repeats k": PLAIN + rows("{} 1\n"),
    "3 columns": rows("{0} {1} {1}\n"),
    "it has 3 rows": rows("{} {}\n", ROWS[:3]),
    "k in h/Mpc": rows("{} {}\n", np.array(ROWS) * [0.6766, 0.6766**-3]),
}


@pytest.mark.parametrize("cause", FAULTY)
def test_a_faulty_table_is_refused_with_its_cause(tmp_path, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, FAULTY[cause])


def test_a_missing_table_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.txt: No such file"):
        read_power_table(tmp_path / "absent.txt", 0.8)
