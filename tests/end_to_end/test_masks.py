"""Outlines from masks, and organs from label images."""

import struct
import zlib

import numpy as np
import pytest
import scipy.io
from PIL import Image, ImageDraw
from scipy import ndimage
from scipy.interpolate import CubicSpline
from service import pixel_centers

from dtn import Error, Protocol

SIDE = 200
PLACE = {"pixel_size": 2 / SIDE, "origin": [-1, -1]}
BODY = {"center": [0.02, -0.03], "semi_axes": [0.9, 0.7], "angle_degrees": 20}
ELECTRODES = {"count": 8, "width": 0.1, "first": [0.87, 0.28]}


def ellipse(center, semi_axes, angle_degrees=0, side=SIDE):
    z = (pixel_centers(side) - complex(*center)) * np.exp(-1j * np.radians(angle_degrees))
    return np.hypot(z.real / semi_axes[0], z.imag / semi_axes[1]) < 1


def disk(center, radius):
    return ellipse(center, [radius, radius])


def points_on(curve):
    if curve.HasField("polygon"):
        return np.array([complex(one.x, one.y) for one in curve.polygon.vertices])
    knots = np.array(
        [complex(one.x, one.y) for one in [*curve.spline.points, curve.spline.points[0]]]
    )
    marks = np.r_[0, np.cumsum(abs(np.diff(knots)))]
    return CubicSpline(marks, knots, bc_type="periodic")(np.linspace(0, marks[-1], 4000))


def area(z):
    return abs((z.conj() * np.roll(z, -1)).imag.sum()) / 2


def miss_in_pixels(curve):
    """From the outline of BODY."""
    z = (points_on(curve) - complex(*BODY["center"])) * np.exp(-1j * np.radians(20))
    level = (z.real / 0.9) ** 2 + (z.imag / 0.7) ** 2 - 1
    return abs(level / np.hypot(2 * z.real / 0.9**2, 2 * z.imag / 0.7**2)).max() * SIDE / 2


def coloured(mask, inside, outside):
    return Image.fromarray(np.where(mask[..., None], inside, outside).astype(np.uint8))


def with_palette(labels, colours):
    image = Image.frombytes("P", labels.shape[::-1], labels.astype(np.uint8).tobytes())
    image.putpalette(np.ravel(colours).tolist())
    return image


def saved(folder, image, **settings):
    path = folder / f"image{len(list(folder.iterdir()))}.png"
    image.save(path, **settings)
    return path


def voltages(client, setup):
    return client.setup(setup | {"electrodes": ELECTRODES}).forward(Protocol.scan())


def difference(found, truth):
    return abs(found.values - truth.values).max() / abs(truth.values).max()


def test_hard_soft_and_ragged_edges_give_smooth_outlines(client, tmp_path):
    soft = ellipse(**BODY, side=8 * SIDE).reshape(SIDE, 8, SIDE, 8).mean(axis=(1, 3))
    blurred = ndimage.gaussian_filter(soft, 2)
    noise = np.random.default_rng(1).normal(0, 0.1, soft.shape)
    for mask, limit in (
        (ellipse(**BODY), 0.3),
        (soft, 0.15),
        (saved(tmp_path, Image.fromarray((255 * soft).round().astype(np.uint8))), 0.15),
        (saved(tmp_path, Image.fromarray((255 * blurred).round().astype(np.uint8))), 0.2),
        (blurred + noise > 0.5, 1),
    ):
        outer = client.register_domain({"mask": mask, **PLACE}).shape.outer
        assert len(outer.spline.points) < 40
        assert miss_in_pixels(outer) < limit
        assert area(points_on(outer)) == pytest.approx(np.pi * 0.9 * 0.7, rel=2e-3)


def test_every_way_to_save_a_mask_gives_one_domain(dtn, client, tmp_path):
    mask = ellipse(**BODY) & ~disk([0.3, 0.2], 0.2)
    labels = mask * (1 + disk([-0.3, 0], 0.3))
    expected = client.register_domain(mask)
    assert expected.hole_count == 1
    images = [
        Image.fromarray(mask),
        *(
            Image.fromarray(one.astype(np.uint8))
            for one in (mask, 255 * mask, labels, 100 * labels)
        ),
        *(Image.fromarray(one.astype(np.uint16)) for one in (mask, 65535 * mask)),
        coloured(mask, [0, 0, 255], [0, 0, 0]),
        coloured(mask, [253, 231, 36, 255], [68, 1, 84, 255]),
        coloured(mask, [0, 0, 0, 255], [255, 255, 255, 0]),
        coloured(mask, [0, 255], [0, 0]),
        with_palette(labels, [[0, 0, 0], [128, 0, 0], [0, 128, 0]]),
    ]
    files = [saved(tmp_path, image) for image in images]
    files.append(saved(tmp_path, with_palette(mask, [[255] * 3, [0] * 3]), transparency=0))
    arrays = [mask, np.asfortranarray(mask), labels.astype(">i2"), np.where(mask, 0.3, np.nan)]
    for k, array in enumerate(arrays):
        files.append(tmp_path / f"{k}.npy")
        np.save(files[-1], array)
    scipy.io.savemat(tmp_path / "mask.mat", {"bw": mask})
    drawing = saved(tmp_path, coloured(mask, [255, 0, 0], [255, 255, 255]))
    files += [tmp_path / "mask.mat", dtn.file(mask.astype(int)), dtn.file({"outer": files[0].name})]
    files.append(dtn.file({"mask": drawing.name, "inside": "dark"}))
    numbered = [[k, *row] for k, row in enumerate(mask.astype(int))]
    files.append(dtn.file([["", *range(SIDE)], *numbered]))
    files.append(dtn.file([["A title", *[""] * (SIDE - 1)], *mask.astype(int)]))
    for file in files:
        assert dtn.ask("domain", "add", file)["name"] == expected.name, file
        assert client.register_domain(file).name == expected.name, file
    assert client.register_domain({"outer": labels}).name == expected.name
    assert '"inside": "dark"' in dtn.error("domain", "add", drawing)


def test_straight_edges_keep_their_corners_and_row_0_is_on_top(client):
    mask = np.ones((20, 40), bool)
    mask[:10, 10:] = False
    outer = client.register_domain(
        {"mask": mask, "pixel_size": [0.5, 1], "origin": [3, 4]}
    ).shape.outer
    corners = np.array([0, 20, 20 + 10j, 5 + 10j, 5 + 20j, 20j]) + 3 + 4j
    np.testing.assert_allclose(np.sort(points_on(outer).round(9)), np.sort(corners))


def test_a_ring_has_its_exact_potential(client):
    ring = client.operator({"mask": disk([0, 0], 0.9) & ~disk([0, 0], 0.3), **PLACE})
    u = ring.interior("1/(1+exp(200*(sqrt(x^2+y^2)-0.6)))", [0.6, 0]).values
    assert u == pytest.approx([np.log(0.9 / 0.6) / np.log(3)], abs=2e-3)


def test_specks_go_and_other_pieces_are_refused(client):
    mask = ellipse(**BODY)
    dirty = mask | disk([-0.85, 0.85], 0.05)
    dirty[100:102, 100:103] = False
    dirty[3, 190] = True
    assert client.register_domain(dirty).name == client.register_domain(mask).name
    squares = np.kron(np.diag([1, 1, 0]), np.ones((10, 10)))
    for image, cause in (
        (squares, "2 separate pieces.*row 10, column 10"),
        (np.zeros((20, 20)), "is empty"),
        (np.eye(20), "is empty"),
        (np.linspace(0, 1, 400).reshape(20, 20), "apply a threshold"),
        (mask - 0.5, "not a mask"),
        (np.indices((700, 700)).sum(axis=0) % 2, "noise"),
    ):
        with pytest.raises(Error, match=cause):
            client.register_domain(image)
    pair = mask | disk([-0.8, 0.8], 0.15)
    assert (
        client.register_domain({"mask": pair, "min_pixels": 1000}).name
        == client.register_domain(mask).name
    )


def test_damaged_and_huge_files_are_refused(dtn, tmp_path):
    path = saved(tmp_path, Image.fromarray(ellipse(**BODY)))
    whole = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", 10_000, 10_000) + whole[24:29]
    huge = whole[:12] + header + struct.pack(">I", zlib.crc32(header)) + whole[33:]
    for content, cause in (
        (whole[:100], "cut short"),
        (b"x,y\n0,0\n1,1", "not a sound PNG"),
        (huge, "10000 x 10000"),
    ):
        path.write_bytes(content)
        assert cause in dtn.error("domain", "add", path)


@pytest.mark.parametrize("seed", range(4))
def test_random_blobs_with_necks_and_holes_keep_their_area(client, seed):
    random = np.random.default_rng(seed)
    for width in (1.5, 3, 6):
        pieces, _ = ndimage.label(ndimage.gaussian_filter(random.normal(size=(90, 90)), width) > 0)
        mask = pieces == 1 + np.bincount(pieces.ravel())[1:].argmax()
        shape = client.register_domain(mask).shape
        found = area(points_on(shape.outer)) - sum(area(points_on(hole)) for hole in shape.holes)
        assert found == pytest.approx(mask.sum(), rel=0.06)


def test_nested_organs_give_the_voltages_of_their_curves(client, tmp_path):
    lung = {"center": [-0.35, 0], "semi_axes": [0.25, 0.4], "angle_degrees": 10}
    organs = [
        ({"ellipse": lung}, ellipse(**lung), 0.1),
        ({"circle": {"center": [-0.35, 0.1], "radius": 0.12}}, disk([-0.35, 0.1], 0.12), 0.4),
        ({"circle": {"center": [0.4, 0.1], "radius": 0.2}}, disk([0.4, 0.1], 0.2), [1, 0.3]),
    ]
    exact = {"outer": {"ellipse": BODY}, "conductivity": 0.4}
    truth = voltages(
        client,
        exact | {"inclusions": [curve | {"conductivity": value} for curve, _, value in organs]},
    )
    labels = ellipse(**BODY).astype(int)
    for k, (_, mask, _) in enumerate(organs):
        labels[mask] = k + 2
    values = dict(zip(np.arange(1, 5), [0.4, *(value for *_, value in organs)], strict=True))
    found = voltages(client, {"conductivity": {"labels": labels, "values": values, **PLACE}})
    assert found.engine == "boundary"
    assert difference(found, truth) < 5e-3

    colours = np.array(
        [[0, 0, 0], [255, 128, 0], [0, 0, 255], [9, 9, 9], [255, 255, 255]], np.uint8
    )
    by_colour = {"#" + colours[k].tobytes().hex(): value for k, value in values.items()}
    for image, legend in (
        (with_palette(labels, colours), values),
        (with_palette(labels, colours), by_colour),
        (Image.fromarray(colours[labels]), by_colour),
        (Image.fromarray(300 * labels.astype(np.uint16)), {300 * k: v for k, v in values.items()}),
    ):
        medium = {"labels": saved(tmp_path, image), "values": legend, **PLACE}
        assert difference(voltages(client, {"conductivity": medium}), found) < 1e-12

    within = exact | {"conductivity": {"labels": labels, "values": {0: 0.4, **values}, **PLACE}}
    assert difference(voltages(client, within), truth) < 2e-3
    with pytest.raises(Error, match='label "0".*background'):
        voltages(client, exact | {"conductivity": {"labels": labels, "values": values}})
    with pytest.raises(Error, match='label "2", at row'):
        voltages(client, {"conductivity": {"labels": labels, "values": {1: 1}}})


def test_organs_that_touch_leave_no_sliver(client):
    """Three near insulators wall off half of the body, and any gap would let current through."""
    circles = [([0, 0.45], 0.35, 0.001), ([0, -0.45], 0.35, 0.002), ([0.03, 0], 0.3, 0.003)]
    labels = ellipse(**BODY).astype(int)
    for k, (center, radius, _) in enumerate(circles):
        labels[disk(center, radius) & (labels > 0)] = k + 2
    inclusions = [{"circle": {"center": c, "radius": r}, "conductivity": v} for c, r, v in circles]
    values = {1: 1} | {k + 2: value for k, (*_, value) in enumerate(circles)}
    centers = [[0.87, 0.28], [-0.75, 0.2], [-0.8, -0.4], [0.5, 0.62], [0.7, -0.4]]
    common = {"electrodes": {"centers": centers, "width": 0.1}}
    found, truth = (
        client.setup(common | setup).forward(Protocol.scan())
        for setup in (
            {"conductivity": {"labels": labels, "values": values, **PLACE}},
            {"outer": {"ellipse": BODY}, "inclusions": inclusions},
        )
    )
    assert difference(found, truth) < 1e-2


def test_each_piece_of_a_mask_is_an_inclusion(client):
    circles = [{"center": [x, 0.013], "radius": 0.25} for x in (-0.407, 0.403)]
    both = disk(**circles[0]) | disk(**circles[1])
    for one in circles:  # No tracing can know more than the pixels' own area.
        one["radius"] = np.sqrt(disk(**one).sum() / np.pi) * PLACE["pixel_size"]
    body = {"outer": {"ellipse": BODY}}
    found = voltages(client, body | {"inclusions": [{"mask": both, "conductivity": 0.2, **PLACE}]})
    truth = voltages(
        client, body | {"inclusions": [{"circle": one, "conductivity": 0.2} for one in circles]}
    )
    assert difference(found, truth) < 1e-3
    assert client.register_domain(body | {"holes": [{"mask": both, **PLACE}]}).hole_count == 2
    with pytest.raises(Error, match="has a hole"):
        client.register_domain(body | {"holes": [{"mask": both & ~disk([0.4, 0], 0.1), **PLACE}]})


def test_matlab_reads_a_mask(octave, tmp_path):
    saved(tmp_path, Image.fromarray(np.ones((10, 30), bool))).rename(tmp_path / "mask.png")
    found = octave("""
        file = fopen('mask.png'); bytes = fread(file, '*uint8'); fclose(file);
        document = struct('path', 'mask.png', 'files', struct('key', 'mask.png', 'value', bytes));
        domain = dtn_call('RegisterDomain', dtn_call('ReadDomain', struct('document', document)));
        perimeter = domain.perimeter;""")
    assert found["perimeter"] == pytest.approx(80)


@pytest.mark.parametrize(
    ("name", "organs"),
    [("adult_male", ["left_lung", "right_lung"]), ("pig_23kg", ["lungs", "heart"])],
)
def test_masks_filled_from_ct_outlines(client, public_data, name, organs):
    file = public_data / "thorax_ct_lungs" / "ct_slices.mat"
    outlines = scipy.io.loadmat(file, simplify_cells=True)[name]
    fine = Image.new("L", (4096, 4096))
    for label, part in enumerate(["boundary", *organs], 1):
        ImageDraw.Draw(fine).polygon(
            ((outlines[part] * [1, -1] + 1.28) * 1600).ravel().tolist(), label
        )
    labels = np.array(fine)[4::8, 4::8]
    medium = {
        "labels": labels,
        "values": {1: 0.4, 2: 0.1, 3: 0.7},
        "pixel_size": 0.005,
        "origin": [-1.28, -1.28],
    }
    setup = client.setup({"conductivity": medium, "electrodes": {"count": 16}})
    outer = client.get("domain", setup.description.domain).shape.outer
    assert area(points_on(outer)) == pytest.approx(area(outlines["boundary"] @ [1, 1j]), rel=2e-3)
    (uppermost,) = (
        one for one in setup.description.medium.inclusions.list if one.conductivity.re == 0.7
    )
    assert area(points_on(uppermost.curve)) == pytest.approx(
        area(outlines[organs[1]] @ [1, 1j]), rel=4e-3
    )
    assert setup.forward(Protocol.scan()).engine == ("cells" if "heart" in organs else "boundary")


@pytest.mark.parametrize("seed", range(12))
def test_random_organs_paint_their_own_pixels(client, seed):
    """Rings, and disks that cut them and each other, of the background's label too."""
    random = np.random.default_rng(seed)
    body = ellipse(**BODY) & ~disk([0.5, 0], 0.08)
    labels = body.astype(int)
    for _ in range(6):
        center, radius = random.uniform(-0.6, 0.6, 2), random.uniform(0.1, 0.5)
        ring = disk(center, radius) & ~disk(center, radius - random.choice([0.05, radius - 1e-9]))
        labels[ring & body] = random.integers(1, 5)
    medium = {"labels": labels, "values": {k: k for k in range(1, 5)}}
    found = client.setup({"conductivity": medium, "electrodes": {"count": 4}}).description.medium
    canvas = Image.new("L", (5 * SIDE, 5 * SIDE), int(found.conductivity.re))
    for organ in found.inclusions.list:
        outline = [(5 * z.real, 5 * (SIDE - z.imag)) for z in points_on(organ.curve)]
        ImageDraw.Draw(canvas).polygon(outline, int(organ.conductivity.re))
    wrong = body & (np.array(canvas)[2::5, 2::5] != labels)
    flat = ndimage.minimum_filter(labels, 3) == ndimage.maximum_filter(labels, 3)
    assert not (wrong & flat).any()
    assert wrong.sum() < 0.1 * (body & ~flat).sum()
