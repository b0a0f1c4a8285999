"""Solids through the command line, Python and Octave, and their pictures and VTK files."""

from types import SimpleNamespace

import meshio
import numpy as np
import PIL.Image
import pytest
import scipy.io
from service import BELT, DISK, Service
from solid_samples import BALL, TANK, binary_stl, cube_mesh, obj, prism

from dtn import Client, EITForward, Medium, Protocol, Samples

ADJACENT = "--protocol", "adjacent"
SCAN = Protocol.scan()
LUMP = {"sphere": {"center": [0.45, 0.3, 0.7], "radius": 0.2}, "conductivity": 0.1}
NODES, TETRAHEDRA = cube_mesh(3)
SIGMA = 1 + NODES[TETRAHEDRA].mean(axis=1) @ [0.5, 0, 1]
# The nodes around the middle of each face of the cube.
PATCHES = [
    np.flatnonzero(abs(NODES - 0.5 - way / 2).max(axis=1) < 0.2)
    for way in [*np.eye(3), *-np.eye(3)]
]
DRIVES = np.eye(6)[:5] - np.eye(6)[1:]


@pytest.fixture(scope="module")
def dtn(tmp_path_factory):
    """One for all tests, since solids take seconds to train."""
    with Service(tmp_path_factory.mktemp("solids")) as service:
        yield service


@pytest.fixture(scope="module")
def frames(dtn):
    """Of the tank without the lump, and with it."""
    with Client(dtn.address) as client:
        tank = client.setup(TANK)
        return tank.forward(SCAN).values, tank.forward(SCAN, Medium(inclusions=[LUMP])).values


def read_vtk(dtn, *words):
    dtn.run(*words, "-o", dtn.folder / "out.vtk")
    return meshio.read(dtn.folder / "out.vtk")


def picture(dtn, *words, extension="png"):
    dtn.run(*words, "-o", dtn.folder / f"out.{extension}")
    return PIL.Image.open(dtn.folder / f"out.{extension}")


def colours(image):
    return np.moveaxis(np.array(image.convert("RGB"), int), -1, 0)


def test_a_surface_file_is_a_domain(dtn, client):
    nodes, faces = prism([[0, 0], [2, 0], [2, 1], [0, 1]])
    (dtn.folder / "box.OBJ").write_bytes(obj(nodes, faces))
    assert "[0, 2] x [0, 1] x [0, 1]" in dtn.run("domain", "add", dtn.folder / "box.OBJ")
    found = dtn.ask("domain", "show", {"outer": {"surface": "box.OBJ"}})
    assert client.register_domain(dtn.folder / "box.OBJ").name == found["name"]
    (dtn.folder / "open.stl").write_bytes(binary_stl(nodes, np.array([[0, 1, 2], [0, 1, 4]])))
    assert "open" in dtn.error("domain", "add", dtn.folder / "open.stl")
    assert "cannot read" in dtn.error("domain", "show", "missing.ply")


def test_the_command_line_takes_and_gives_three_coordinates(dtn):
    dtn.run("domain", "add", BALL, "--name", "ball")
    table = dtn.file("z,y,x\n0.1,0.2,0.3\n")
    query = "interior", "ball", "--g", "x*z+y", "--gradient"
    lines = dtn.run(*query, "--at", table, "--at", "0,0,-0.5", "--csv").splitlines()
    got = np.genfromtxt(lines, delimiter=",", names=True)
    assert got["z"].tolist() == [0.1, -0.5]
    assert got["value"] == pytest.approx([0.23, 0], abs=3e-3)
    assert got["gradient_z"] == pytest.approx([0.3, 0], abs=0.02)
    assert "X,Y,Z, as a solid needs" in dtn.error(*query, "--at", "0,0")
    assert "no column z" in dtn.error(*query, "--at", dtn.file("x,y\n0,0\n"))
    assert "nor a point X,Y" in dtn.error("interior", DISK, "--g", "x", "--at", "0,0,0")


def test_nodes_come_back_as_boundary_data(dtn, client):
    lines = dtn.run("nodes", BALL, "--csv").splitlines()
    assert lines[0] == "x,y,z,normal_x,normal_y,normal_z,weight"
    nodes = np.loadtxt(lines[1:], delimiter=",")[:, :3]
    z = nodes[:, 2]
    named = "\n".join(f"{line},{value}" for line, value in zip(lines, ["u", *z], strict=True))
    for data in dtn.file(named), np.c_[nodes, z], z:
        assert dtn.values("flux", BALL, "--values", data) == pytest.approx(z, abs=0.03)
    assert dtn.values("flux", BALL, "--values", np.array([z, -z])).shape == (2, len(z))
    learned = dtn.values("matrix", BALL, "--method", "least-squares", "--at", "0,0,1")
    assert learned @ z == pytest.approx([1], abs=0.03)
    assert "two-dimensional" in dtn.error("matrix", BALL["outer"], "--basis", "trig")
    ball = client.operator(BALL)
    assert (ball.nodes == nodes).all()
    assert ball.flux(Samples(nodes, z), [0, 0, -1]).values == pytest.approx([-1], abs=0.03)


def test_a_grid_has_layers_in_every_client(dtn, client):
    query = "interior", BALL, "--g", "x+2*y+4*z", "--grid", 5
    answer = dtn.ask(*query)
    values, points = np.array(answer["values"], float), np.array(answer["points"])
    assert points[0, 0, 0] == pytest.approx([-0.8, 0.8, -0.8], abs=1e-3)
    inside = np.linalg.norm(points, axis=-1) < 1
    assert (np.isfinite(values) == inside).all()
    assert values[inside] == pytest.approx(points[inside] @ [1, 2, 4], abs=0.01)
    ball = client.operator(client.register_domain(BALL).name)
    np.testing.assert_allclose(ball.interior("x+2*y+4*z", grid=5).values, values, atol=1e-9)
    gradient = ball.gradient(["x", "z"], grid=5).values
    assert gradient[:, 2, 2, 2] == pytest.approx(np.eye(3)[[0, 2]], abs=0.01)
    with pytest.raises(ValueError, match="rows \\(x, y, z\\)"):
        ball.interior("x", [[0, 0]])


def test_vtk_puts_each_value_at_its_point(dtn):
    for shape, where in [
        (BALL, ["--grid", 6]),
        (BALL, ["--at", "0.1,0.2,0.3", "--at", "0,0,-0.5"]),
        ({"polygon": [[1, 0], [3, 0], [3, 1], [1, 1]]}, ["--grid", 6]),
        (DISK, ["--at", "0.1,0.2"]),
    ]:
        last = "z" if shape is BALL else "0"
        data = read_vtk(dtn, "interior", shape, "--g", "x+2*y", "--g", last, *where)
        found = np.c_[data.point_data["values_1"], data.point_data["values_2"]]
        inside = np.isfinite(found[:, 0])
        assert inside.any()
        wanted = data.points[inside] @ [[1, 0], [2, 0], [0, 1]]
        assert found[inside] == pytest.approx(wanted, abs=0.01)
    assert "make a VTK file" in dtn.error(
        "spectrum", DISK, "--count", 2, "-o", dtn.folder / "a.vtk"
    )


def test_vtk_numbers_a_bodys_electrodes(dtn, client):
    for setup, kind in (TANK | {"inclusions": [LUMP]}, "triangle"), (BELT, "line"):
        data = read_vtk(dtn, "eit", "setup", "show", setup)
        middles = data.points[data.cells_dict[kind]].mean(axis=1)
        numbers = data.cell_data_dict["electrode"][kind].ravel()
        for number, center in enumerate(client.setup(setup).electrodes, 1):
            assert middles[numbers == number, : len(center)].mean(axis=0) == pytest.approx(
                center, abs=0.05
            )
        inner = middles[data.cell_data_dict["inclusion"][kind].ravel() == 1]
        assert (len(inner) > 0) == ("inclusions" in setup)
        assert np.linalg.norm(inner - [0.45, 0.3, 0.7], axis=1) == pytest.approx(0.2, abs=0.02)


def test_voxels_lie_alike_for_every_client(dtn, client):
    z, y, x = np.meshgrid((np.arange(4) + 0.5) / 4, *[np.linspace(-7, 7, 8) / 8] * 2, indexing="ij")
    voxels = 2 + x / 2 + y / 4 + z
    np.save(dtn.folder / "voxels.npy", voxels)
    tank = client.setup(TANK)
    got = tank.forward(SCAN, Medium(conductivity=voxels)).values
    smooth = tank.forward(SCAN, Medium(conductivity="2+x/2-y/4+z")).values
    assert got == pytest.approx(smooth, abs=0.03 * abs(smooth).max())
    given = "--conductivity", dtn.folder / "voxels.npy"
    assert dtn.ask("eit", "forward", TANK, *ADJACENT, *given)["measurements"] == pytest.approx(got)
    weights = np.linspace(0, 1, len(got))
    data = read_vtk(dtn, "eit", "sensitivity", TANK, *ADJACENT, *given, "--vjp", weights)
    wanted = tank.vjp(SCAN, Medium(conductivity=voxels), weights).values.reshape(voxels.shape)
    assert data.point_data["values"].reshape(voxels.shape)[:, ::-1] == pytest.approx(wanted)
    with pytest.raises(ValueError, match="layers x N x N voxels"):
        tank.forward(SCAN, Medium(conductivity=voxels.T))


def test_python_gives_a_medium_the_shapes_of_a_file(client, frames):
    assert client.setup(TANK | {"inclusions": [LUMP]}).forward(SCAN).values == pytest.approx(
        frames[1]
    )
    tank = client.setup(TANK)
    assert tank.electrodes[[0, 8]] == pytest.approx(np.array([[1, 0, 0.3], [1, 0, 0.7]]), abs=1e-3)
    egg = {"center": [-0.4, 0, 0.5], "semi_axes": [0.3, 0.2, 0.25], "angle_degrees": 20}
    inclusions = [
        {"ellipsoid": egg, "conductivity": 3},
        {"surface": (0.2 + NODES / 3, TETRAHEDRA), "conductivity": 0.5},
    ]
    wanted = client.setup(TANK | {"inclusions": inclusions}).forward(SCAN).values
    assert tank.forward(SCAN, Medium(inclusions=inclusions)).values == pytest.approx(wanted)
    assert tank.potential(SCAN, grid=6, gradient=True).values.shape == (16, 3, 6, 6, 3)


def test_an_image_has_layers_and_finds_the_lump(dtn, client, frames):
    query = "eit", "image", TANK, *ADJACENT, "--reference", frames[0], "--data", frames[1]
    image = dtn.values(*query)
    assert image.shape == (16, 32, 32)
    own = client.setup(TANK).image(SCAN, frames[1], frames[0]).values
    np.testing.assert_allclose(own, image, atol=1e-9)
    data = read_vtk(dtn, *query)
    lowest = data.points[np.nanargmin(data.point_data["values"])]
    assert lowest == pytest.approx([0.45, 0.3, 0.7], abs=0.25)
    lines = dtn.run(*query, "--at", ",".join(map(str, lowest)), "--csv").splitlines()
    assert lines[0] == "x,y,z,value,error_estimate"
    assert float(lines[1].split(",")[3]) == pytest.approx(np.nanmin(image), rel=0.05)


def test_slices_show_the_lump_high_up_and_play_as_a_film(dtn, frames):
    query = "eit", "image", TANK, *ADJACENT, "--reference", frames[0], "--data"

    def blueness(image):
        """Of each row of slices."""
        red, _, blue = colours(image.resize((900, image.height * 900 // image.width)))
        return np.maximum(blue - red, 0)[50:650, 95:695].reshape(3, -1).sum(axis=1)

    low, _, high = blueness(picture(dtn, *query, frames[1]))
    assert high > 2 * low
    film = picture(dtn, *query, np.linspace(*frames, 4)[1:], extension="gif")
    shades = []
    for number in range(film.n_frames):
        film.seek(number)
        shades.append(blueness(film)[2])
    assert 0 < shades[0] < shades[1] < shades[2]


def test_the_bodys_picture_shows_its_first_electrode_and_inclusions(dtn):
    def count(setup):
        red, green, blue = colours(picture(dtn, "eit", "setup", "show", setup))
        return (green > red + 40).sum(), ((red > green + 20) & (blue > green - 10)).sum()

    first, none = count(TANK)
    assert first > 500
    assert none == 0
    assert count(TANK | {"inclusions": [LUMP]})[1] > 2000


def eidors_model():
    cells = np.empty((4, 6), object)
    for k, patch in enumerate(PATCHES):
        cells[:, k] = patch + 1, 0.05, DRIVES[k % 5, :, None], DRIVES
    return {
        "nodes": NODES,
        "elems": TETRAHEDRA + 1,
        "electrode": np.rec.fromarrays(cells[:2], names="nodes,z_contact"),
        "stimulation": np.rec.fromarrays(cells[2:, :5], names="stim_pattern,meas_pattern"),
    }


def test_a_model_of_tetrahedra_gives_every_client_the_same(dtn, client, octave, monkeypatch):
    cube = client.mesh_setup((NODES, TETRAHEDRA), PATCHES, 0.05)
    assert cube.electrodes[2] == pytest.approx([0.5, 0.5, 1])
    protocol, medium = Protocol.matrices(DRIVES, DRIVES), Medium(conductivity=SIGMA)
    voltages = cube.forward(protocol, medium).values.ravel()
    image = {"fwd_model": eidors_model(), "elem_data": SIGMA[:, None]}
    scipy.io.savemat(dtn.folder / "cube.mat", {"img": image})
    patterns = "--currents", DRIVES, "--measurements", DRIVES
    answer = dtn.ask("eit", "forward", dtn.folder / "cube.mat", *patterns)
    assert answer["measurements"] == pytest.approx(voltages)

    monkeypatch.setenv("DTN_SERVER", dtn.address)
    got = octave("data = dtn_fwd_solve(img); J = dtn_jacobian(img);", img=image)
    assert got["data"]["meas"] == pytest.approx(voltages)
    assert got["J"] == pytest.approx(cube.jacobian(protocol, medium))


def test_octave_images_a_solid_as_python_does(dtn, client, frames, octave, monkeypatch):
    monkeypatch.setenv("DTN_SERVER", dtn.address)
    tank, series = client.setup(TANK, "tank"), np.linspace(*frames, 3)[1:]
    script = """
data = struct('values', series, 'protocol', struct('scan', struct()));
images = dtn_image('tank', data, struct('reference', reference, 'pixels', 8));
clear data
"""
    got = octave(script, series=series, reference=frames[0])["images"]["values"]
    wanted = tank.image(SCAN, series, frames[0], pixels=8).values
    np.testing.assert_allclose(got.transpose(3, 2, 0, 1), wanted, atol=1e-7)


def test_the_pyeit_stand_in_takes_tetrahedra(client):
    mesh = SimpleNamespace(
        node=NODES, element=TETRAHEDRA, el_pos=[patch[0] for patch in PATCHES], perm=SIGMA
    )
    scan = SimpleNamespace(ex_mat=[[0, 1], [2, 3]], meas_mat=[[2, 3, 0], [4, 5, 0], [0, 1, 1]])
    model = EITForward(mesh, scan, client)
    jacobian, voltages = model.compute_jac()
    assert jacobian.shape == (3, len(TETRAHEDRA))
    assert jacobian @ SIGMA == pytest.approx(voltages, rel=1e-3)
    potentials = model.solve([0, 1])[mesh.el_pos]
    assert potentials[4] - potentials[5] == pytest.approx(voltages[1], abs=0.01)
