"""Frames as instruments log them: each column is read for what it is, or is refused by name."""

import numpy as np
import pytest
from scipy.io import savemat
from service import DISK, Service

from dtn import Client, Error, Medium, Protocol

TANK = {**DISK, "electrodes": {"count": 8, "width": 0.2}, "contact_impedance": 0}
IN_MILLI = {**TANK, "units": {"current": "mA", "voltage": "uV"}}
CONDUCTIVITY = 0.25
ADJACENT = ["--protocol", "adjacent"]
INDEX = np.arange(40)
AMPERES = 0.002 + 0.001 * np.sin(INDEX)


@pytest.fixture(scope="module")
def dtn(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("frames")) as service:
        yield service


@pytest.fixture(scope="module")
def tank(dtn):
    with Client(dtn.address) as client:
        yield client.setup(TANK)


@pytest.fixture(scope="module")
def ohms(tank):
    return tank.forward(Protocol.scan(), Medium(CONDUCTIVITY)).values


@pytest.fixture(scope="module")
def abmn(tank):
    return dict(zip("abmn", tank.labels(Protocol.scan()).T + 1, strict=True))


def rows_of(columns):
    """Each title's numbers after it."""
    return [[title, *np.broadcast_to(numbers, 40)] for title, numbers in columns.items()]


def columns_of(columns):
    return [list(row) for row in zip(*rows_of(columns), strict=True)]


def fitted(dtn, rows, *flags, setup=TANK):
    return dtn.ask("eit", "fit", setup, "--reference", rows, *flags)["conductivity"]


def refusal(dtn, rows, *flags):
    return dtn.error("eit", "fit", TANK, "--reference", rows, *flags)


LOGS = {
    "error": lambda r: {"r": r, "err": 0.03},
    "deviation": lambda r: {"Index": INDEX, "U (V)": r, "U std (mV)": 5},
    "time": lambda r: {"t [ms]": 3 * INDEX, "Measurement": INDEX + 1, "Voltage": r},
    "i as an index": lambda r: {"i": INDEX + 1, "value": r},
    "i and j": lambda r: {"i": INDEX // 5 + 1, "j": INDEX % 5, "value": r},
    "currents": lambda r: {"i": AMPERES, "u": r * AMPERES},
    "reversed currents": lambda r: {"i": (-1) ** INDEX, "u": r * (-1) ** INDEX},
    "units": lambda r: {"I/mA": 1e3 * AMPERES, "u_mV": 1e3 * r * AMPERES},
    "capitals": lambda r: {"CURRENT (MA)": 2, "VOLTAGE [UV]": 2e3 * r},
    "micro": lambda r: {"I (\u00b5A)": 50, "U in \u03bcV": 50 * r},
    "kilohms": lambda r: {"R (kΩ)": r / 1e3, "I (mA)": 5},
    "milliohms": lambda r: {"transfer impedance [mOhm]": 1e3 * r},
    "two frames": lambda r: {"n": INDEX, "frame 1": 0.9 * r, "frame 2": 1.1 * r},
    "a current each": lambda r: {"i1": 2, "u1": 2 * r, "i2": 3, "u2": 3 * r},
    "parts": lambda r: {"Re (mV)": 1e3 * r, "Im (mV)": 0, "frequency (kHz)": 50},
    "pygimli": lambda r: {
        "i": 0,
        "u": 0,
        "k": 7,
        "rhoa": 7 * r,
        "r": np.r_[9, r[1:]],
        "valid": np.sign(INDEX),
    },
}


@pytest.mark.parametrize("layout", [columns_of, rows_of])
@pytest.mark.parametrize("name", LOGS)
def test_titles_say_what_the_numbers_are(dtn, ohms, name, layout):
    assert fitted(dtn, layout(LOGS[name](ohms)), *ADJACENT) == pytest.approx(CONDUCTIVITY)


@pytest.mark.parametrize("name", ["error", "currents", "units", "kilohms"])
def test_with_electrodes_and_in_the_setups_own_units(dtn, ohms, abmn, name):
    table = columns_of(abmn | LOGS[name](ohms))
    for flags in ([], ADJACENT):
        # Bare currents and voltages are the setup's: a microvolt for a milliampere is a milliohm.
        wanted = CONDUCTIVITY * (1e3 if name == "currents" else 1)
        assert fitted(dtn, table, *flags, setup=IN_MILLI) == pytest.approx(wanted)


def test_units_under_the_header_or_between_spaces(dtn, ohms, abmn):
    header, *rows = columns_of(abmn | {"I": 2, "U": 2e3 * ohms})
    for blank in ("", "-"):
        units = [blank] * 4 + ["mA", "[uV]"]
        assert fitted(dtn, [header, units, *rows]) == pytest.approx(CONDUCTIVITY)
    spaced = "\n".join(["# a b m n I (mA) U (uV)", *(" ".join(map(str, row)) for row in rows)])
    assert fitted(dtn, dtn.file(spaced)) == pytest.approx(CONDUCTIVITY)
    assert fitted(dtn, ["tank", "mV", *1e3 * ohms], *ADJACENT) == pytest.approx(CONDUCTIVITY)


def test_a_row_for_each_frame(dtn, ohms):
    header = ["frame", "time", "current (mA)", *(f"v{k} (mV)" for k in INDEX)]
    rows = [[k, f"10:00:0{k}", k + 2, *(k + 2) * ohms] for k in range(3)]
    assert fitted(dtn, [header, *rows], *ADJACENT) == pytest.approx(CONDUCTIVITY)


def test_an_index_or_times_without_a_header(dtn, ohms):
    timed = np.c_[[0, 0.02, 0.05], [ohms] * 3]
    by_pandas = [["", *INDEX], [0, *ohms], [1, *ohms]]
    by_drive = np.c_[1:9, ohms.reshape(8, 5)]
    for rows in (np.c_[INDEX, ohms], [INDEX + 1, ohms], timed, timed.T, by_pandas, by_drive):
        assert fitted(dtn, rows, *ADJACENT) == pytest.approx(CONDUCTIVITY)


def test_what_cannot_be_identified_is_named(dtn, ohms, abmn):
    for columns, words in (
        ({"u": ohms, "gain": 2}, 'column "gain"'),
        ({"n": INDEX, "u (dB)": ohms}, 'column "u (dB)"'),
        ({"u (dB)": ohms}, 'column "u (dB)"'),
        ({"u": ohms, "u_phase": ohms}, '"u_phase"'),
        ({"u": ohms, "unit": "mV"}, 'column "unit"'),
        ({"u": ohms, "frequency": 1 + INDEX % 2}, 'column "frequency"'),
        ({"real (mV)": ohms, "imag": ohms}, '"imag" needs a unit'),
        (abmn | {"rhoa": ohms}, "no column of voltages"),
    ):
        assert words in refusal(dtn, columns_of(columns), *ADJACENT)
    for other in (0.03 * ohms, AMPERES, 0 * ohms + 0.03, abmn["a"]):
        assert "number 2 is too unlike" in refusal(dtn, np.c_[ohms, other], *ADJACENT)
    assert "mentions mV" in refusal(dtn, ["Voltages in mV", "value", *ohms], *ADJACENT)
    savemat(dtn.folder / "both.mat", {"Uel": ohms, "Uelref": 2 * ohms})
    assert "Uel and Uelref" in refusal(dtn, dtn.folder / "both.mat", *ADJACENT)


def test_an_infinite_value_is_not_a_missing_one(dtn, tank, ohms):
    spoilt = np.where(INDEX == 6, -np.inf, ohms)
    assert "line 8: column 1 is infinite" in refusal(dtn, ["value", *spoilt], *ADJACENT)
    with pytest.raises(Error, match="value 7 in row 1 of the reference frame is infinite"):
        tank.fit(Protocol.scan(), spoilt)
    with pytest.raises(Error, match="value 7 in row 2 of a frame is infinite"):
        tank.image(Protocol.scan(), [ohms, spoilt], ohms)


def test_a_protocol_with_a_current_for_each_row(dtn, tank, ohms, abmn):
    table = columns_of(abmn | {"I (mA)": 1e3 * AMPERES})
    answer = dtn.ask("eit", "forward", TANK, "--protocol", table, "--conductivity", CONDUCTIVITY)
    np.testing.assert_allclose(answer["measurements"], ohms * AMPERES)
    assert fitted(dtn, ohms * AMPERES, "--protocol", table) == pytest.approx(CONDUCTIVITY)
    protocol = Protocol.quadruples(tank.labels(Protocol.scan()), AMPERES)
    np.testing.assert_allclose(tank.forward(protocol, Medium(CONDUCTIVITY)).values, ohms * AMPERES)
    np.testing.assert_allclose(
        tank.sensitivity(protocol, pixels=4).values,
        tank.sensitivity(Protocol.scan(), pixels=4).values * AMPERES[:, None],
        atol=1e-12,
    )


def test_data_and_reference_may_have_different_currents(dtn, tank, ohms, abmn):
    rod = {"circle": {"center": [0.4, 0.2], "radius": 0.2}, "conductivity": 0}
    changed = tank.forward(Protocol.scan(), Medium(CONDUCTIVITY, inclusions=[rod])).values
    image = ["eit", "image", TANK, "--pixels", 8, "--reference"]
    wanted = dtn.values(*image, ohms, "--data", changed, *ADJACENT)
    reference = columns_of(abmn | {"i": AMPERES, "u": AMPERES * ohms})
    for data in (
        {"i": AMPERES[::-1], "u": AMPERES[::-1] * changed},
        {"i": 5, "u": 5 * changed},
        {"r": changed},
    ):
        got = dtn.values(*image, reference, "--data", columns_of(abmn | data))
        np.testing.assert_allclose(got, wanted, atol=1e-6)
    assert "does not" in dtn.error(*image, reference, "--data", changed)


def padded(tank, scan, filler):
    protocol = Protocol.scan(keep_driven=True, **scan)
    labels = tank.labels(protocol)
    driven = (labels[:, :2, None] == labels[:, None, 2:]).any(axis=(1, 2))
    return np.where(driven, filler, tank.forward(protocol, Medium(CONDUCTIVITY)).values), labels


@pytest.mark.parametrize("filler", [0, np.nan])
@pytest.mark.parametrize(
    ("scan", "flags"),
    [
        ({}, ["adjacent"]),
        ({"rotate": True}, ["adjacent", "--rotate"]),
        ({"skip": 2, "rotate": True}, ["skip-2", "--rotate"]),
        ({"opposite": True}, ["opposite"]),
        ({"eidors": True}, ["eidors"]),
    ],
)
def test_frames_with_a_place_for_the_driven_pairs(dtn, tank, scan, flags, filler):
    frame, labels = padded(tank, scan, filler)
    labelled = [[*"abmn", "u"], *np.c_[labels + 1, frame]]
    for rows in (frame, [frame, frame], frame.reshape(8, 8), labelled):
        assert fitted(dtn, rows, "--protocol", *flags) == pytest.approx(CONDUCTIVITY)
    scanned = Protocol.scan(**scan)
    listed = Protocol.quadruples(tank.labels(scanned), 0.01 if "eidors" in scan else 1)
    for protocol in (scanned, listed, Protocol.scan(keep_driven=True, **scan)):
        assert tank.fit(protocol, frame).conductivity == pytest.approx(CONDUCTIVITY)
    assert tank.image(scanned, frame.reshape(8, 8), frame, pixels=4).values.shape == (4, 4)


def test_padding_in_other_places_betrays_another_order(dtn, tank):
    frame, _ = padded(tank, {"rotate": True}, 0)
    assert "rotate" in refusal(dtn, frame, *ADJACENT)
