"""What the files of solids are read as, by the server for Python and by the command line."""

import json
from collections import Counter

import numpy as np
import pytest
import scipy.io
from google.protobuf.json_format import MessageToDict
from solid_samples import TANK, ascii_stl, binary_stl, cube_mesh, gmsh, obj, ply, prism

from dtn import Error
from dtn._arrays import array_of
from dtn._documents import document

CORNERS = np.array([[0, 0, 0], [1.5, 0, 0], [0, 1, 0], [0, 0, 0.25]])
SIDES = np.array([[0, 2, 1], [0, 1, 3], [1, 2, 3], [0, 3, 2]])
NODES, TETRAHEDRA = cube_mesh(2)
VOXELS = 1 + np.arange(2 * 3 * 3).reshape(2, 3, 3) / 4


@pytest.fixture
def read_setup(client):
    return lambda given: client.call("ReadSetup", document=document(given, False))


@pytest.fixture
def read_surface(client, tmp_path):
    """Gives the corners of each element."""

    def read(name, content):
        (tmp_path / name).write_bytes(content)
        request = client.call("ReadDomain", document=document(tmp_path / name, False))
        return corners_of(request.shape.surface.mesh)

    return read


def corners_of(mesh):
    elements = array_of(mesh.tetrahedra if mesh.HasField("tetrahedra") else mesh.triangles)
    return array_of(mesh.nodes)[elements.astype(int) - mesh.one_based]


def as_dict(message):
    return MessageToDict(message, preserving_proto_field_name=True)


def test_a_setup_has_rings_and_surfaces(read_setup):
    egg = {"center": [0, 0.1, 0.5], "semi_axes": [0.3, 0.2, 0.1], "angle_degrees": 30}
    rings = {"count": 2, "heights": [0.25, 0.75], "width": 0.1, "height": 0.2, "first": [0, 1]}
    inclusions = [
        {"ellipsoid": egg, "conductivity": 2},
        {"sphere": {"center": [0.5, 0, 0], "radius": 0.1}, "conductivity": 0},
        {"surface": (CORNERS, SIDES), "conductivity": 3},
        {"circle": {"center": [0, 0], "radius": 0.1}, "conductivity": 4},
    ]
    more = {"electrodes": rings, "inclusions": inclusions, "contact_impedance": [1, 2]}
    request = read_setup(TANK | more)
    assert request.shape.height == 1
    assert as_dict(request.even_electrodes) == rings | {"first": {"y": 1}}
    assert [as_dict(one) for one in request.medium.contact_impedances] == [{"re": 1, "im": 2}]
    ellipsoid, sphere, surface, rod = request.medium.inclusions.list
    assert as_dict(ellipsoid.surface.ellipsoid) == {
        "center": {"y": 0.1, "z": 0.5},
        "semi_axes": {"x": 0.3, "y": 0.2, "z": 0.1},
        "angle_degrees": 30,
    }
    assert as_dict(sphere.surface.sphere) == {"center": {"x": 0.5, "z": 0}, "radius": 0.1}
    assert (corners_of(surface.surface.mesh) == CORNERS[SIDES]).all()
    assert rod.curve.circle.radius == 0.1


def test_electrodes_are_listed_or_in_a_table(dtn, read_setup):
    centers = [[1, 0, 0.5], [-1, 0, 0.25]]
    wanted = [{"center": {"x": x, "z": z}, "radius": 0.1} for x, _, z in centers]
    table = dtn.file("Z (mm);X (mm);Y (mm)\r\n500;1000;0\r\n250;-1000;0\r\n")
    for electrodes in (
        [{"center": center, "radius": 0.1} for center in centers],
        {"centers": centers, "radius": 0.1},
        {"centers": table, "radius": 0.1},
    ):
        request = read_setup(TANK | {"electrodes": electrodes, "units": {"length": "m"}})
        assert [as_dict(one) for one in request.electrodes] == wanted


SURFACES = {
    "text.stl": ascii_stl(CORNERS, SIDES),
    "CAPITALS.STL": ascii_stl(CORNERS, SIDES).upper(),
    "two solids.stl": ascii_stl(CORNERS, SIDES[:2]) + ascii_stl(CORNERS, SIDES[2:]),
    "binary.stl": binary_stl(CORNERS, SIDES),
    "disguised.stl": binary_stl(CORNERS, SIDES, b"solid body\n"),
    "text.ply": ply(CORNERS, SIDES),
    "little.ply": ply(CORNERS, SIDES, "<"),
    "big.Ply": ply(CORNERS, SIDES, ">"),
    "plain.obj": obj(CORNERS, SIDES),
    "rich.obj": b"# body\nmtllib missing.mtl\no body\n"
    + obj(CORNERS, [])
    + b"vn 0 0 1\nvt 0 0\nf 1/1/1 3/1/1 2/1/1\nf 1//1 2//1 \\\n 4//1\nf -3 -2 -1 # top\nf 1 4 3",
    "triangles.msh": gmsh(CORNERS, {2: SIDES}),
}


def test_every_format_gives_the_same_surface(read_surface):
    for name, content in SURFACES.items():
        forms = [content]
        if b"\0" not in content:
            forms += [b"\xef\xbb\xbf" + content.replace(b"\n", end) for end in (b"\r\n", b"\r")]
        for form in forms:
            assert (read_surface(name, form) == CORNERS[SIDES]).all(), name


def test_text_and_doubles_keep_their_digits(read_surface):
    far = CORNERS / 3 + 1000
    for name, content in {"a.stl": ascii_stl(far, SIDES), "a.ply": ply(far, SIDES, "<")}.items():
        assert (read_surface(name, content) == far[SIDES]).all()


def test_a_file_that_is_cut_short_is_refused(read_surface):
    for name in ("text.stl", "binary.stl", "disguised.stl", "text.ply", "big.Ply"):
        for size in range(0, len(SURFACES[name]) - 14, 5):
            with pytest.raises(Error, match=name):
                read_surface(name, SURFACES[name][:size])


@pytest.mark.parametrize("seed", range(3))
def test_concave_faces_are_divided_without_gaps_or_overlaps(read_surface, seed):
    random = np.random.default_rng(seed)
    star = random.uniform(0.2, 1, 60) * np.exp(2j * np.pi * np.arange(60) / 60)
    comb = [0, 1, 2, 3, 3 + 2j, 2 + 2j, 2 + 1j, 1 + 1j, 1 + 2j, 2j, 1j]
    for outline in star, np.roll(comb, 3 * seed):
        nodes, faces = prism(np.c_[outline.real, outline.imag])
        nodes = nodes @ np.linalg.qr(random.normal(size=(3, 3)))[0]
        a, b, c = read_surface("prism.obj", obj(nodes, faces)).transpose(1, 0, 2)
        areas = np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2
        following = np.roll(outline, -1)
        wanted = (outline.conj() * following).imag.sum() + abs(following - outline).sum()
        assert areas.sum() == pytest.approx(wanted)
        assert areas.min() > 1e-9
        edges = Counter((*p, *q) for p, q in zip([*a, *b, *c], [*b, *c, *a], strict=True))
        assert all(edges[edge[3:] + edge[:3]] == count == 1 for edge, count in edges.items())


def test_a_broken_surface_is_named_with_its_fault(read_surface):
    stl, text, plain = SURFACES["text.stl"], SURFACES["text.ply"], SURFACES["plain.obj"]
    bow = obj([[0, 0, 0], [1, 1, 0], [1, 0, 0], [0, 1, 0]], [[0, 1, 2, 3]])
    for name, content, message in [
        ("a.stl", stl.replace(b"1.5", b"1,5"), "line 6: expected numbers.*1,5"),
        ("a.stl", stl.replace(b" endloop\n", b"", 1), "line 7: expected vertex or endloop"),
        ("a.stl", b"<html>", "line 1: expected one of STL's keywords"),
        ("a.stl", SURFACES["binary.stl"][:-50], "states 4 facets, and has 3"),
        ("a.stl", binary_stl(CORNERS * np.nan, SIDES), "facet 1 has a corner that is not finite"),
        ("a.ply", text.replace(b"3 0 2 1", b"3 0 2 4"), "face 0 names vertex 4, but there are 4"),
        ("a.ply", text.replace(b"vertex 4", b"vertex 4000000000"), "expected only 4 numbers"),
        ("a.ply", text.replace(b"double z", b"double w"), "vertex 0 has no finite x, y and z"),
        ("a.ply", text.replace(b"double z", b"quad z"), 'no type "quad"'),
        ("a.ply", ply(CORNERS, []), "has no faces"),
        ("a.obj", plain + b"f 1 2\n", "face 5 has fewer than three corners"),
        ("a.obj", plain + b"f 0 1 2\n", "face 5 names vertex 0"),
        ("a.obj", b"v 1 2\n", "line 1: expected a vertex with three numbers"),
        ("a.obj", bow, "face 1 crosses itself"),
        ("a.msh", gmsh(NODES, {5: [np.arange(8)]}), "only triangles and tetrahedra"),
        ("a.msh", gmsh(CORNERS[:3], {2: SIDES[:1]}), "enclose no solid"),
    ]:
        with pytest.raises(Error, match=message):
            read_surface(name, content)


def test_tetrahedra_come_from_gmsh_and_from_arrays(tmp_path, read_setup):
    skin = TETRAHEDRA[:5, :3]
    curved = np.c_[TETRAHEDRA, TETRAHEDRA, TETRAHEDRA[:, :2]]
    (tmp_path / "first.msh").write_bytes(gmsh(NODES, {15: skin[:, :1], 2: skin, 4: TETRAHEDRA}))
    (tmp_path / "second.msh").write_bytes(gmsh(NODES, {11: curved, 2: skin}))
    both = {"nodes": NODES.tolist(), "triangles": skin.tolist(), "tetrahedra": TETRAHEDRA.tolist()}
    (tmp_path / "both.json").write_text(json.dumps(both))
    scipy.io.savemat(tmp_path / "old.mat", {"vtx": NODES, "tri": TETRAHEDRA + 1})
    scipy.io.savemat(tmp_path / "wide.mat", {"nodes": NODES.T, "elems": TETRAHEDRA.T + 1})
    files = ["first.msh", "second.msh", "both.json", "old.mat", "wide.mat"]
    for mesh in [*(tmp_path / name for name in files), both, (NODES, TETRAHEDRA)]:
        request = read_setup({"conductivity": {"mesh": mesh}, "electrodes": TANK["electrodes"]})
        assert not request.HasField("shape")
        assert (corners_of(request.medium.mesh) == NODES[TETRAHEDRA]).all()
        body = read_setup({"outer": {"surface": mesh}}).shape.surface.mesh
        assert body == request.medium.mesh


def test_the_public_chest_is_read_as_it_is(public_data, read_setup):
    folder = public_data / "thorax_3d_mesh"
    request = read_setup(folder / "male_t_mdl.mat")
    corners = corners_of(request.medium.mesh)
    assert np.linalg.det(corners[:, 1:] - corners[:, :1]).sum() / 6 == pytest.approx(3.488987e7)
    assert sum(len(one.nodes) for one in request.electrode_nodes) == 110
    arrays = read_setup({"conductivity": {"mesh": folder / "HMT027.mat"}})
    assert arrays.medium.mesh == request.medium.mesh


def test_voxels_are_stacked_from_the_lowest_layer(tmp_path, read_setup):
    np.save(tmp_path / "rows.npy", VOXELS)
    np.save(tmp_path / "columns.npy", np.asfortranarray(VOXELS, ">f4"))
    scipy.io.savemat(tmp_path / "voxels.mat", {"voxels": VOXELS, "other": 1})
    (tmp_path / "list.json").write_text(json.dumps(VOXELS.tolist()))
    for voxels in (*tmp_path.glob("*.npy"), tmp_path / "voxels.mat", tmp_path / "list.json"):
        given = {"voxels": voxels, "voxels_imag": (VOXELS / 2).tolist()}
        found = read_setup(TANK | {"conductivity": given}).medium.conductivity_map
        assert (array_of(found.pixels) == VOXELS.reshape(6, 3)).all()
        assert (array_of(found.numbers_imag) == VOXELS.reshape(6, 3) / 2).all()


def test_mistakes_in_a_solid_setup_are_named(dtn):
    ball = {"sphere": {"center": [0, 0, 0], "radius": 0.5}}
    scipy.io.savemat(dtn.folder / "last.mat", {"voxels": VOXELS.T})
    for change, message in [
        ({"height": None}, "electrodes.heights: this is for a solid"),
        ({"outer": ball}, '"holes" and "height" go with an outline'),
        ({"holes": [ball]}, "holes[0]: this must be a curve"),
        ({"outer": ball | TANK["outer"]}, "give exactly one of"),
        ({"outer": {"surface": "body.step"}}, "cannot tell the format of the surface"),
        ({"outer": {"surface": "missing.stl"}}, "cannot read"),
        ({"electrodes": [{"center": [1, 0]}]}, "expected three numbers, for a solid"),
        ({"electrodes": {"centers": [[1, 0], [0, 1]]}}, "a solid's points need three"),
        ({"conductivity": {"voxels": "last.mat"}}, "(3, 3, 2); voxels need layers x N x N"),
        ({"conductivity": {"voxels": [[[1]], [[1], [2]]]}}, "this layer has 2 rows"),
        ({"conductivity": {"pixels": VOXELS.tolist()}}, "two dimensions at most"),
    ]:
        assert message in dtn.error("eit", "setup", "add", TANK | change)
