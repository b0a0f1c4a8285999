"""Files as people save them give the same result as clean ones, or a message that says why not."""

import numpy as np
import pytest
from service import DISK

TRIANGLE = [[0, 0], [2.5, -0.25], [1, 1.5]]


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n0,0\n2.5,-0.25\n1,1.5",
        "\ufeffX,Y\r\n0,0\r\n\r\n2.5,-0.25\r\n,\r\n1,1.5\r\n",
        "Outline of scan 12\n\ny,x\n0,0\n-0.25,2.5\n1.5,1\n",
        "Scan,2024\nx (mm),y (mm)\n0,0\n2.5,-0.25\n1,1.5\n",
        "y,x\nmm,mm\n0,0\n-0.25,2.5\n1.5,1\n",
        "sep=;\nx;y\n0;0\n2,5;-0,25\n1;1,5\n",
        "0\t0\n2,5\t-0,25\n1\t1,5\n",
        "# x y\n  0.0e+00   0\n  2.5e+00  -.25\n  1  1.5\n",
        '"x","y"\n"0","0"\n"2,5","-0,25"\n"1","1,5"\n',
        ",x,y\n0,0,0\n1,2.5,-0.25\n2,1,1.5\n",
        'label,x,y\na,0,0\n"b, c",2.5,-0.25\nd,1,1.5\n',
        "0, 0,\n2.5, -0.25,\n1, 1.5,\n",
    ],
)
def test_forms_of_one_outline(dtn, text):
    assert dtn.ask("domain", "add", dtn.file(text)) == dtn.ask("domain", "add", TRIANGLE)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "holds no numbers"),
        ("0,O.5\n2.5,0\n1,1.5\n0,1\n", 'line 1: "O.5" is not a number'),
        ("x,y\n0,0\n2.5\n1,1.5\n", "line 3"),
        ("x,y\n0,0\n2.5,\n1,1.5\n", "line 3: column 2 is empty"),
        ("x,y\n0,0,0,0\n2,5,0,25\n1,0,1,5\n", "the header has 2 columns"),
        ("0,0\n#DIV/0!,0\n2,0\n1,1\n", 'line 2: "#DIV/0!" is not a number'),
        ("0,0,0\n1,2.5,0\n2,1,1.5\n", "has 3 columns"),
        ("0\t0\n2,500\t0\n1\t1,500\n", "line 2: a comma inside a number"),
    ],
)
def test_what_is_ambiguous_is_refused(dtn, text, words):
    assert words in dtn.error("domain", "add", dtn.file(text))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"outer": ', "line 1"),
        ('{"outer": 1, "outer": 2}', "appears twice"),
        ("[" * 9999, "nested"),
    ],
    ids=["cut short", "repeated key", "deep"],
)
def test_bad_json(dtn, text, words):
    assert words in dtn.error("domain", "add", dtn.file(text, "json"))


def test_forms_of_boundary_data(dtn):
    header, *lines = dtn.run("nodes", DISK, "--nodes", 64, "--csv").splitlines()
    x, y = np.loadtxt(lines, delimiter=",")[:, :2].T
    extended = "\n".join(
        [header + ",g", *(f"{line},{g}" for line, g in zip(lines, x * y, strict=True))]
    )
    for data in (x * y, [x * y], np.c_[x, y, x * y][::-1], dtn.file(extended)):
        flux = dtn.values("flux", DISK, "--nodes", 64, "--values", data)
        np.testing.assert_allclose(flux, 2 * x * y, atol=1e-8)
    for batch in (np.c_[x, y], [x, y]):
        flux = dtn.values("flux", DISK, "--nodes", 64, "--values", batch)
        np.testing.assert_allclose(flux, [x, y], atol=1e-8)


def test_one_column_with_decimal_commas_is_not_taken_for_two(dtn):
    values = dtn.file("1,5\n-2,25\n0,75\n")
    assert "decimal comma" in dtn.error("flux", DISK, "--nodes", 3, "--values", values)
