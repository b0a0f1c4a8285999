"""The command line as a user meets it."""

import contextlib
import json
import os
import pty
import subprocess

import numpy as np
import pytest
from service import BIN, DISK, L_SHAPE


def test_a_domain_is_known_by_file_name_or_id(dtn):
    added = dtn.ask("domain", "add", L_SHAPE, "--name", "ell")["id"]
    clockwise = [[1, 1], [2, 1], [2, 0], [2, 0], [0, 0], [0, 2], [1, 2], [1, 1]]
    assert {dtn.ask("domain", "show", way)["id"] for way in (added, "ell", clockwise)} == {added}
    dtn.run("domain", "rm", "ell")
    assert dtn.ask("domain", "list") == {"domains": []}
    assert 'no domain has the name or id "ell"' in dtn.error("train", "ell")


def test_everything_survives_a_restart(dtn):
    dtn.run("domain", "add", L_SHAPE, "--name", "ell")
    commands = [
        ("flux", "ell", "--g", "x^2"),
        *((kind, "list") for kind in ("domain", "job", "operator")),
    ]
    before = [dtn.ask(*command) for command in commands]
    dtn.kill()
    dtn.start()
    assert [dtn.ask(*command) for command in commands] == before


def test_jobs_can_be_watched_and_cancelled(dtn):
    quick = dtn.ask("train", DISK, "--no-wait")["id"]
    assert dtn.ask("job", "watch", quick)["state"] == "STATE_SUCCEEDED"
    slow = dtn.ask("train", L_SHAPE, "--nodes", 4096, "--no-wait")["id"]
    assert dtn.ask("job", "cancel", slow)["state"] == "STATE_CANCELLED"
    assert "cancelled" in dtn.error("job", "watch", slow)
    dtn.run("operator", "rm", quick)
    assert dtn.ask("operator", "list") == {"operators": []}


def test_a_terminal_gets_a_progress_bar(dtn):
    ours, theirs = pty.openpty()
    subprocess.run(dtn.command("train", L_SHAPE, "--nodes", 2048), stderr=theirs, check=True)
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as terminal:
        while block := terminal.read(4096):
            shown += block
    assert b"training [" in shown


def test_local_keeps_its_work_and_leaves_nothing_running(dtn, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("tmp")
    environment = {**os.environ, "DTN_DATA_DIR": dtn.folder / "data", "TMPDIR": scratch}
    command = [BIN / "dtn", "--local", "--json", "train", dtn.file(DISK)]
    trained = json.loads(subprocess.check_output(command, env=environment))
    assert [op["id"] for op in dtn.ask("operator", "list")["operators"]] == [trained["id"]]
    assert list(scratch.iterdir()) == []


def test_a_grid_has_row_zero_on_top_and_nan_outside(dtn):
    grid = dtn.values("interior", L_SHAPE, "--g", "x + 10*y", "--grid", 2)
    np.testing.assert_allclose(grid, [[15.5, np.nan], [5.5, 6.5]])


def test_formats_agree(dtn):
    query = ["flux", DISK, "--g", "x", "--g", "-x*y", "--nodes", 8]
    dtn.run(*query, "-o", dtn.folder / "flux.csv")
    dtn.run(*query, "-o", dtn.folder / "flux.json")
    table = np.genfromtxt(dtn.folder / "flux.csv", delimiter=",", names=True)
    np.testing.assert_allclose(table["value_2"], -2 * table["x"] * table["y"])
    assert json.loads((dtn.folder / "flux.json").read_text())["values"][1] == [*table["value_2"]]
    assert dtn.run(*query, "--csv") == (dtn.folder / "flux.csv").read_text()
    assert dtn.run(*query).split()[:4] == ["x", "y", "value_1", "error_estimate_1"]


def test_names_stay_text_in_a_spreadsheet(dtn):
    dtn.run("domain", "add", DISK, "--name", '=SUM(1,"2")')
    assert ""","'=SUM(1,""2"")",""" in dtn.run("domain", "list", "--csv")


def test_own_nodes_keep_their_order(dtn):
    angles = np.random.default_rng(0).permutation(80) * 2 * np.pi / 80
    nodes = np.c_[np.cos(angles), np.sin(angles)]
    flux = dtn.values("flux", DISK, "--nodes", nodes, "--values", np.cos(3 * angles))
    np.testing.assert_allclose(flux, 3 * np.cos(3 * angles), atol=1e-7)


def test_total_flux_through_each_loop(dtn):
    ring = {**DISK, "holes": [{"circle": {"center": [0, 0], "radius": 0.5}}]}
    totals = dtn.values("flux", ring, "--g", "x^2 + y^2 > 0.5", "--total")
    np.testing.assert_allclose(totals, np.array([1, -1]) * 2 * np.pi / np.log(2))


@pytest.mark.parametrize(
    ("shape", "words"),
    [
        ([[0, 0], [2, 2], [2, 0], [0, 2]], "crosses or touches itself at (1, 1)"),
        ([[0, 0], [1, 0], [2, 0]], "area"),
        ([[0, 0], [1, "nan"], [2, 2]], "line 2: column 2 is empty or NaN"),
        ({**DISK, "holes": [{"circle": {"center": [5, 0], "radius": 1}}]}, "outside the outline"),
        ({**DISK, "holes": [{"circle": {"center": [0.5, 0], "radius": 0.5}}]}, "touches"),
        ({**DISK, "hole": []}, 'unknown key "hole"; did you mean "holes"?'),
        ({"outer": {"circle": {"center": [0, "a"], "radius": 1}}}, "at outer.circle.center[1]"),
    ],
)
def test_a_bad_shape_is_named_and_not_stored(dtn, shape, words):
    assert words in dtn.error("domain", "add", shape)
    assert dtn.ask("domain", "list") == {"domains": []}


@pytest.mark.parametrize(
    ("query", "words"),
    [
        (
            ["interior", "--g", "x", "--at", "1.5,1.5"],
            "point 1 at (1.5, 1.5) is outside the domain",
        ),
        (["interior", "--g", "x", "--at", "nan,1"], "must be finite"),
        (["interior", "--g", "x", "--grid", 100000], "the limit is"),
        (["flux", "--g", "x", "--at", "0.5,0.5"], "off the boundary by 0.5"),
        (["flux", "--g", "x", "--at", "1,1"], "(1, 1) is a corner"),
        (["flux", "--g", "x +* y"], "cannot read the expression"),
        (["flux", "--g", "ln(x - 1)"], "is NaN at ("),
        (["flux", "--values", [0.5] * 100], "100 values, but there are 256 nodes"),
        (["train", "--tol", 0], "the tolerance is 0"),
        (["train", "--nodes", 2], "at least 3"),
        (["matrix", "-o", "matrix.xlsx"], "cannot tell what to write"),
    ],
)
def test_a_bad_query_is_named_and_trains_nothing(dtn, query, words):
    assert words in dtn.error(query[0], L_SHAPE, *query[1:])
    assert dtn.ask("job", "list") == {"jobs": []}


def test_an_unknown_command_is_named(dtn):
    assert "bogus" in dtn.error("bogus")
    assert "bogus" in dtn.error("eit", "bogus")
