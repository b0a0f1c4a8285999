"""The stand-ins for pyEIT's and EIDORS's forward models.

Those programs themselves are used only if DTN_PYEIT and DTN_EIDORS name their folders.
"""

import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from meshes import linear_elements, ring_mesh
from service import ROOT

from dtn import Client, EITForward, Error, Medium, Protocol

NODES, TRIANGLES, RIM = ring_mesh(8)
CENTERS = NODES[TRIANGLES].mean(axis=1)
SIGMA = 1 + 2 * (np.hypot(*(CENTERS - [0.3, 0.4]).T) < 0.3)
PAIRS = np.c_[np.arange(8), np.roll(np.arange(8), -1)]


def installation(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} does not name an installation")
    return os.environ[variable]


def test_a_local_client_stops_its_server(own_server):
    with Client.local(retry_for=0) as client:
        assert client.all("setup") == []
        address = client._server.address
    with Client(address, retry_for=0) as other, pytest.raises(Error, match="failed to connect"):
        other.all("setup")


def test_the_example_trains_through_vjp(own_server):
    script = ROOT / "examples" / "train_through_vjp.py"
    lines = subprocess.check_output([sys.executable, "-B", script], text=True).splitlines()
    assert float(lines[-2].split()[-1]) < float(lines[0].split()[-1]) / 8
    assert np.array(lines[-1].split()[-2:], float) == pytest.approx([0.4, 0.2], abs=0.1)


def test_the_python_stand_in_has_the_shapes_and_signs_of_linear_elements(client):
    mesh = SimpleNamespace(
        node=np.c_[NODES, np.zeros(len(NODES))], element=TRIANGLES, el_pos=RIM[::6], perm=1.0
    )
    apart = np.array([[PAIRS[(k + j) % 8, ::-1] for j in range(2, 7)] for k in range(8)])
    model = EITForward(mesh, SimpleNamespace(ex_mat=PAIRS, meas_mat=apart), client)
    jacobian, voltages = model.compute_jac(SIGMA)

    loads = (
        np.eye(len(NODES))[mesh.el_pos[PAIRS[:, 0]]] - np.eye(len(NODES))[mesh.el_pos[PAIRS[:, 1]]]
    )
    coarse = linear_elements(NODES, TRIANGLES, SIGMA, loads)[:, mesh.el_pos]
    expected = np.array([u[pairs] @ [1, -1] for u, pairs in zip(coarse, apart, strict=True)])
    assert voltages == pytest.approx(expected.ravel(), abs=0.03 * abs(voltages).max())
    assert jacobian @ SIGMA == pytest.approx(voltages, rel=1e-5)
    assert model.compute_jac(normalize=True)[0] == pytest.approx(jacobian / abs(voltages)[:, None])
    assert model.compute_b_matrix().shape == (40, len(NODES))


def test_pyeit_makes_its_images_on_the_stand_in(own_server):
    script = """
import numpy as np, pyeit.mesh
from pyeit.eit import bp, jac, protocol
import dtn

mesh, scan = pyeit.mesh.create(16, h0=0.1), protocol.create(16)
centers = mesh.node[mesh.element, :2].mean(axis=1)
truth = 1 + 2.0 * (np.hypot(*(centers - [0.4, 0.3]).T) < 0.25)
model = dtn.EITForward(mesh, scan)
before, after = model.solve_eit(), model.solve_eit(truth)

solver = jac.JAC(mesh, scan)
solver.fwd = dtn.EITForward(mesh, scan)
solver.setup(p=0.25, lamb=1.0, method="lm")
image = solver.gn(after, lamb_decay=0.1, lamb_min=1e-5, maxiter=6)
print(np.corrcoef(image, truth)[0, 1], np.median(image), *centers[image.argmax()])

solver = bp.BP(mesh, scan)
solver.fwd = dtn.EITForward(mesh, scan)
solver.setup(weight="none")
print(*mesh.node[solver.solve(after, before, normalize=True).argmax(), :2])
"""
    path = f"{os.environ['PYTHONPATH']}:{installation('DTN_PYEIT')}"
    printed = subprocess.check_output(
        [sys.executable, "-B", "-c", script], env=os.environ | {"PYTHONPATH": path}, text=True
    )
    likeness, background, *peaks = map(float, printed.split())
    assert likeness > 0.85
    assert background == pytest.approx(1, abs=0.03)
    assert peaks == pytest.approx([0.4, 0.3] * 2, abs=0.2)


def eidors_image(electrodes):
    patterns = np.eye(8)[PAIRS[:, 0]] - np.eye(8)[PAIRS[:, 1]]
    records = np.rec.fromarrays
    cells = np.empty((4, 8), object)
    for k in range(8):
        cells[:, k] = electrodes[k] + 1, 0.02 * (k + 1), patterns[k, :, None], patterns[k:][::-1]
    model = {
        "nodes": NODES,
        "elems": (TRIANGLES + 1).astype(np.uint32),
        "electrode": records(cells[:2], names="nodes,z_contact"),
        "stimulation": records(cells[2:], names="stim_pattern,meas_pattern"),
    }
    return {"fwd_model": model, "elem_data": SIGMA[:, None] * (1 + 0.2j)}, patterns


def test_octave_gets_what_python_does(client, octave):
    electrodes = RIM.reshape(8, 6)[:, :3]
    image, patterns = eidors_image(electrodes)
    script = """
data = dtn_fwd_solve(img); [J, E] = dtn_jacobian(img.fwd_model, img);
img.fwd_model.normalize_measurements = 1; normalised = dtn_jacobian(img);
"""
    got = octave(script, img=image)
    setup = client.mesh_setup((NODES, TRIANGLES), electrodes, 0.02 * np.arange(1, 9))
    asked = Protocol.matrices(patterns, patterns), Medium(conductivity=SIGMA * (1 + 0.2j))
    rows = [8 * k + j for k in range(8) for j in range(7, k - 1, -1)]
    voltages, jacobian = setup.forward(*asked), setup.sensitivity(*asked)
    assert got["data"]["meas"] == pytest.approx(voltages.values.ravel()[rows])
    assert got["data"]["error_estimate"] == pytest.approx(voltages.error_estimate.ravel()[rows])
    assert got["J"] == pytest.approx(jacobian.values[rows])
    assert got["E"] == pytest.approx(jacobian.error_estimate[rows])
    assert got["normalised"] == pytest.approx(got["J"] / got["data"]["meas"][:, None])


def test_octave_calls_any_method_and_hears_what_is_wrong(dtn, octave):
    script = """
setenv('DTN_SERVER', address);
disk.shape.outer.circle = struct('center', struct('x', 0, 'y', 0), 'radius', 1);
domain = dtn_call('RegisterDomain', disk);
request = struct('domain', domain.name, 'points', [0 0; 0.5 0]);
request.data.expressions = {'x^2', 'x'};
values = getfield(dtn_call('EvaluateInterior', request), 'solution', 'values');
img.elem_data(7) = -1;
attempts = {@() dtn_fwd_solve(img), @() dtn_call('Forward', struct('grid', 0.5)), ...
  @() dtn_call('Forward', struct('experiment', struct('engine', '100%s'))), ...
  @() dtn_call('GetSetup', struct('nmae', 'a')), @() dtn_call('Solve', struct())};
for k = 1:5
  try, attempts{k}(); catch failure, messages{k} = failure.message; end
end
clear attempts failure
"""
    got = octave(script, address=dtn.address, img=eidors_image(RIM[::6])[0])
    assert got["values"] == pytest.approx(np.array([[0.5, 0.625], [0, 0.5]]), abs=1e-9)
    wanted = [
        "conductivity of element 7 is -1",
        "request.grid must be a whole number",
        "request.experiment.engine must be a name such as ENGINE_BOUNDARY",
        "request.nmae must be a field of GetSetupRequest",
        "there is no method Solve",
    ]
    for part, message in zip(wanted, got["messages"], strict=True):
        assert part in message


def test_octave_images_a_recording_as_python_does(dtn, client, octave, monkeypatch):
    monkeypatch.setenv("DTN_SERVER", dtn.address)
    file = ROOT / "examples" / "breathing.get"
    chest, recording = client.setup(file.with_name("chest.json"), "chest"), client.recording(file)
    script = """
recording = dtn_recording(file); rate = recording.frame_rate;
options = struct('algorithm', 'greit', 'pixels', 12, 'relative', true);
images = dtn_image('chest', recording, options);
recording.values = recording.values(1, :);
lung = dtn_image('chest', recording, struct('algorithm', 'absolute', 'points', [-82, 0]));
clear recording
"""
    got = octave(script, file=str(file))
    wanted = chest.image(recording.protocol, recording, algorithm="greit", pixels=12, relative=True)
    assert got["rate"] == 13
    np.testing.assert_allclose(
        np.moveaxis(got["images"]["values"], -1, 0), wanted.values, atol=1e-7
    )
    assert got["lung"]["values"] == pytest.approx(0.15, rel=0.1)


def test_eidors_makes_its_images_on_the_stand_in(octave):
    script = """
run(fullfile(folder, 'eidors_startup.m'));
imdl = mk_common_model('c2C', 16);
centers = interp_mesh(imdl.fwd_model);
truth = 1 + 2 * (hypot(centers(:, 1) - 0.4, centers(:, 2) - 0.3) < 0.25);
theirs = getfield(fwd_solve(mk_image(imdl, truth)), 'meas');

imdl.fwd_model.solve = @dtn_fwd_solve;
imdl.fwd_model.jacobian = @dtn_jacobian;

before = fwd_solve(mk_image(imdl, 1)); after = fwd_solve(mk_image(imdl, truth));
change = getfield(inv_solve(imdl, before, after), 'elem_data');
imdl.solve = @inv_solve_gn; imdl.reconst_type = 'absolute'; imdl.hyperparameter.value = 0.01;
imdl.inv_solve_gn = struct('elem_working', 'log_conductivity', 'max_iterations', 4, 'verbose', 0);
absolute = getfield(inv_solve(imdl, after), 'elem_data');
ours = after.meas;
clear -x centers truth theirs ours change absolute
"""
    got = octave(script, folder=installation("DTN_EIDORS"))
    assert got["ours"] == pytest.approx(got["theirs"], abs=0.05 * abs(got["theirs"]).max())
    for image in got["change"], got["absolute"]:
        assert np.corrcoef(image, got["truth"])[0, 1] > 0.7
        assert got["centers"][image.argmax()] == pytest.approx([0.4, 0.3], abs=0.15)
    assert np.median(got["absolute"]) == pytest.approx(1, abs=0.05)
