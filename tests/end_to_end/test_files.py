"""Files as people save them give the same result as clean ones, or a message that says why not."""

import numpy as np
import pytest
from PIL import Image
from scipy.io import loadmat, savemat
from scipy.sparse import csc_matrix
from service import DISK, write_mat_73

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
        "```csv\nx,y\n0,0\n2.5,(0.25)\n1,1.5\n```\n",
        "x,y\n０,０\n２．５,0.25-\n1,1.5\n",
        "x,y,z\n0,0,7\n2.5,-0.25,7\n1,1.5,7\n",
        "0 0 0\n2.5 -0.25 0\n1 1.5 0\n",
        "y (mm) x (mm)\n0 0\n-0.25 2.5\n1.5 1\n",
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
        ("x,y,z\n0,0,0\n2.5,0,1\n1,1.5,0\n", "column z varies"),
        ("x (mm),y (cm)\n0,0\n2.5,0\n1,1.5\n", '"y (cm)" is in cm'),
        ("x,y\n0,0\n2.5,1e999\n1,1.5\n", "line 3: column 2 is infinite"),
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


@pytest.mark.parametrize("number", ['"1,500.5"', '"1.500,5"', '"1 500,5"', "1'500.5"])
def test_thousands_separators_that_can_be_nothing_else(dtn, number):
    given = dtn.file(f"0;0\n{number};0\n0;900\n")
    assert dtn.ask("domain", "add", given) == dtn.ask(
        "domain", "add", [[0, 0], [1500.5, 0], [0, 900]]
    )


def test_json_as_people_and_python_write_it(dtn):
    rod = {"circle": {"center": [0, 0], "radius": 0.5}, "conductivity": "inf"}
    clean = {**DISK, "electrodes": {"count": 4, "width": 0.1}, "inclusions": [rod]}
    typed = """```json
    {"outer": {"circle": {"center": [0, 0,], "radius": "1"}}, // "A, }
     "electrodes": {"count": 4, "width": 0.1, /* NaN */ },
     "inclusions": [{"circle": {"center": [0, 0], "radius": 0.5}, "conductivity": Infinity}],}
    ```"""
    add = ["eit", "setup", "add"]
    assert dtn.ask(*add, dtn.file(typed, "json"))["id"] == dtn.ask(*add, clean)["id"]
    assert "finite" in dtn.error(*add, {**clean, "thickness": np.nan})


def test_lengths_in_a_header_are_brought_to_the_setups_unit(dtn):
    square = [[0, 0], [4, 0], [4, 4], [0, 4]]
    tank = {"outer": {"polygon": square}, "electrodes": {"centers": [[2, 0], [2, 4]], "width": 1}}
    in_mm = {
        "outer": {"polygon": dtn.file([["x_mm", "y_mm"], *(10 * np.array(square))]).name},
        "electrodes": {"centers": dtn.file("x,y\nm,m\n0.02,0\n0.02,0.04\n").name, "width": 1},
    }
    units = {"units": {"length": "cm"}}
    query = ["eit", "forward", "--currents", [[1, -1]], "--at"]
    wanted = dtn.values(*query[:2], tank | units, *query[2:], "1,1")
    point = dtn.file("x [mm],y [mm]\n10,10\n")
    assert dtn.values(*query[:2], in_mm | units, *query[2:], point) == pytest.approx(wanted)
    assert '"x_mm" is in mm' in dtn.error("eit", "setup", "add", in_mm)
    assert '"x [mm]" is in mm' in dtn.error(*query[:2], tank, *query[2:], point)


def test_a_column_z_beside_samples(dtn):
    angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    x, y = np.cos(angles), np.sin(angles)
    query = ["interior", DISK, "--at", "0.5,0", "--values"]
    for rows in ([["x", "y", "z"], *np.c_[x, y, x]], [list("xyzg"), *np.c_[x, y, 0 * x + 3, x]]):
        assert dtn.values(*query, rows) == pytest.approx([0.5])
    assert "column z" in dtn.error(*query, [list("xyzg"), *np.c_[x, y, y, x]])


def test_of_two_meshes_the_user_picks(dtn):
    tank = {**DISK, "electrodes": {"count": 4, "width": 0.3}}
    query = ["eit", "sensitivity", tank, "--protocol", "adjacent", "--mesh"]
    small, large = np.eye(3, 2) / 4, np.eye(3, 2) / 2
    wanted = dtn.values(*query, [large.ravel()])
    one = [[1, 2, 3]]
    path = dtn.folder / "meshes.mat"
    for arrays, name in (
        ({"a": {"nodes": small, "elems": one}, "b": {"nodes": large, "elems": one}}, "b"),
        ({"nodes": small, "elems": one, "nodes2": large, "elems2": one}, "nodes2"),
    ):
        savemat(path, arrays)
        assert "holds 2 meshes" in dtn.error(*query, path)
        np.testing.assert_allclose(dtn.values(*query, f"{path}:{name}"), wanted)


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


def test_binary_forms_of_one_outline(dtn):
    points, folder = 4 * np.array(TRIANGLE), dtn.folder
    np.save(folder / "rows.npy", points.astype(">f4"))
    np.save(folder / "columns.npy", points.astype(np.int16).T)
    savemat(folder / "one.mat", {"outline": points.astype(np.int8)}, do_compression=True)
    savemat(
        folder / "many.mat", {"other": 1, "body": {"outline": points}, "thin": csc_matrix(points)}
    )
    write_mat_73(folder / "new.mat", "outline", points)
    wanted = dtn.ask("domain", "add", points)
    for name in (
        "rows.npy",
        "columns.npy",
        "one.mat",
        "many.mat:body.outline",
        "many.mat:thin",
        "new.mat",
    ):
        assert dtn.ask("domain", "add", folder / name) == wanted
    assert "other, body.outline, thin" in dtn.error("domain", "add", folder / "many.mat")
    for name in ("rows.npy", "one.mat"):
        (folder / name).write_bytes((folder / name).read_bytes()[:-9])
        assert "cut short" in dtn.error("domain", "add", folder / name)


def test_binary_output_keeps_shapes_and_complex_parts(dtn):
    tank = {**DISK, "electrodes": {"count": 4, "width": 0.3}, "conductivity": [1, 0.5]}
    query = ["eit", "forward", tank, "--protocol", "trigonometric", "--grid", 5]
    answer = dtn.ask(*query)
    wanted = np.array(answer["values"], dtype=float) + 1j * np.array(
        answer["values_imag"], dtype=float
    )
    assert wanted.shape == (3, 5, 5)
    for name, load in (("u.npy", np.load), ("u.mat", lambda path: loadmat(path)["values"])):
        dtn.run(*query, "-o", dtn.folder / name)
        np.testing.assert_array_equal(load(dtn.folder / name), wanted)


def test_forms_of_a_frame(dtn):
    tank = dtn.file({**DISK, "electrodes": {"count": 6, "width": 0.3}, "contact_impedance": 0})
    currents, weights = np.eye(6)[:4] - np.eye(6)[2:], np.eye(6)[:5] - np.eye(6)[1:]
    frame = (
        np.array(dtn.ask("eit", "forward", tank, "--currents", currents)["voltages"])
        @ weights.T
        / 4
    )
    folder, flags = dtn.folder, ["--currents", currents, "--measurements", weights]
    savemat(
        folder / "ktc.mat",
        {"Injref": currents.T, "Mpat": weights.T, "Uelref": frame.reshape(-1, 1)},
    )
    savemat(
        folder / "kit.mat", {"CurrentPattern": currents.T, "MeasPattern": weights.T, "Uel": frame.T}
    )
    holed = dtn.file(
        "\n".join(["voltage", *map(str, frame.flat[:7]), "", *map(str, frame.flat[8:])])
    )
    for words in (
        [folder / "ktc.mat"],
        [folder / "kit.mat"],
        [frame, *flags],
        [frame.T, *flags],
        [frame.ravel(), *flags],
    ):
        assert dtn.ask("eit", "fit", tank, "--reference", *words)["conductivity"] == pytest.approx(
            4
        )
    assert "19 rows" in dtn.error("eit", "fit", tank, "--reference", holed, *flags)


def staircase(pixels):
    """The outline of the pixels inside a smooth curve, corner by corner."""
    t = np.linspace(0, 2 * np.pi, 200_000)
    curve = pixels * (1 + 0.15 * np.cos(3 * t) + 0.05 * np.sin(5 * t)) * np.exp(1j * t)
    corners = np.round(np.c_[curve.real, curve.imag])
    return corners[np.r_[True, np.diff(corners, axis=0).any(axis=1)]], curve


def test_a_traced_staircase_is_smoothed_or_refused(dtn):
    corners, curve = staircase(590)
    assert len(corners) > 4900
    added = dtn.ask("domain", "add", corners, "--smooth")
    assert 0.5 < added["fit_distance"] < 1.5
    assert added["perimeter"] == pytest.approx(abs(np.diff(curve)).sum(), rel=1e-3)
    assert (
        dtn.ask("domain", "add", np.roll(corners[::-1], 99, axis=0), "--smooth")["id"]
        == added["id"]
    )
    assert dtn.ask("train", added["id"])["report"]["value_error"] < 1e-8


@pytest.mark.parametrize(
    "command",
    [
        ["domain", "show", DISK],
        ["nodes", DISK],
        ["interior", DISK, "--g", 1, "--grid", 9],
        ["interior", DISK, "--g", "x", "--at", "0,0"],
        ["flux", DISK, "--g", "x^2"],
        ["train", DISK, "--nodes", 8, "--method", "adam", "--epochs", 3],
        ["eit", "setup", "show", {**DISK, "electrodes": {"count": 8, "width": 0}}],
    ],
)
def test_pictures(dtn, command):
    dtn.run(*command, "-o", dtn.folder / "picture.png")
    pixels = np.array(Image.open(dtn.folder / "picture.png"))
    assert pixels.shape == (720, 900, 3)
    assert (pixels[60:640, 105:685] < 200).any()


def test_labelled_rows_above_a_footer_are_a_clear_error(dtn):
    assert "line 4" in dtn.error("domain", "add", dtn.file("0,0,a\n1,0,b\n0,1,c\nThe end\n"))
