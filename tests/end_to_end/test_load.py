"""Many clients, limits, and callers who leave."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor

import grpc
import numpy as np
import pytest
from bars import bar, check_resistance
from disks import check_interior, disk
from service import DISK, ENDLESS, L_SHAPE, SANITIZED, Service, scrape
from solid_samples import BALL

from dtn import Client, Error, Medium, Protocol

CLIENTS = 32
CELL_CLIENTS = 2
RADII = 1 + np.arange(48) / 48
CACHE_MIB = 32


def one_checked_call_on_cells(client, random):
    choice, slope = random.integers(100), random.uniform(0.5, 1)
    if choice < 85:
        length, solid = float(random.choice(RADII[:4])), choice < 25
        check_resistance(client.setup(bar(length, solid)), length, slope)
    elif choice < 92:
        point = random.uniform(-0.5, 0.5, 3)
        answer = client.operator(BALL, tolerance=0.03).interior(f"{slope} * z^2", [point])
        truth = slope * (point[2] ** 2 + (1 - point @ point) / 3)
        assert answer.values == pytest.approx([truth], abs=3e-3)
    else:
        fresh = random.uniform(2, 3)
        setup = client.setup(bar(fresh, solid=choice < 96))
        check_resistance(setup, fresh, slope)
        client.delete("domain", setup.description.domain)


def one_checked_call(client, random):
    radius = float(random.choice(RADII))
    operator, choice = client.operator(str(radius)), random.integers(100)
    if choice < 35:
        check_interior(operator, radius, random.uniform(-0.7, 0.7, (random.integers(1, 200), 2)))
    elif choice < 65:
        (x, y), sizes = operator.nodes.T, random.normal(size=(random.integers(1, 20), 1))
        np.testing.assert_allclose(
            operator.flux(sizes * x**2).values, sizes * (x**2 - y**2) / radius, atol=1e-6
        )
    elif choice < 70:
        np.testing.assert_allclose(operator.spectrum(3).values * radius, [0, 1, 1], atol=1e-8)
    elif choice < 78:
        size = random.uniform(1, 2)
        assert operator.poisson(f"4*{size}", "0", [0, 0]).values == pytest.approx(
            [-size * radius**2]
        )
    elif choice < 92:
        conductivity = random.uniform(1, 2)
        voltage = client.setup("tank").forward(
            Protocol.quadruples([[0, 1, 3, 2]]), Medium(conductivity=conductivity)
        )
        assert voltage.values == pytest.approx([np.log(2) / np.pi / conductivity])
    elif choice < 98:
        with pytest.raises(Error, match="outside"):
            operator.interior("x", [3, 0])
    else:
        fresh = random.uniform(2, 3)
        check_interior(client.operator(disk(fresh)), fresh)
        client.delete("domain", client.register_domain(disk(fresh)).name)


def calls_of(seed):
    """A call on a solid works in 25 MiB, so memory would swing if their number in flight did."""
    return one_checked_call_on_cells if seed < CELL_CLIENTS else one_checked_call


def warm_up(address, seed):
    random = np.random.default_rng([seed, 1])
    with Client(address) as client:
        for _ in range(20):
            calls_of(seed)(client, random)


def be_a_client(address, seed, end):
    random, calls = np.random.default_rng(seed), 0
    with Client(address) as client:
        while time.time() < end:
            calls_of(seed)(client, random)
            calls += 1
    return calls


def test_a_mixed_load_gets_right_answers_in_flat_memory(tmp_path, pytestconfig):
    seconds = pytestconfig.getoption("load_seconds")
    flags = ("--cache-mib", CACHE_MIB, "--metrics", "127.0.0.1:0")
    with Service(tmp_path, *flags) as dtn, Client(dtn.address) as client:
        metrics = dtn.process.stdout.readline().split()[-1]
        client.setup({**DISK, "electrodes": {"count": 4}}, name="tank").forward(Protocol.scan())
        for radius in map(float, RADII):
            client.wait(client.train(client.register_domain(disk(radius), str(radius)).name).name)
        client.operator(BALL, tolerance=0.03).interior("z^2", [[0, 0, 0]])
        assert scrape(metrics)[1]["dtn_cache_evictions_total"] > 0

        with ProcessPoolExecutor(CLIENTS, multiprocessing.get_context("spawn")) as pool:
            list(pool.map(warm_up, CLIENTS * [dtn.address], range(CLIENTS)))
            end = time.time() + seconds
            clients = [pool.submit(be_a_client, dtn.address, seed, end) for seed in range(CLIENTS)]
            memory = []
            while time.time() < end:
                memory.append((seconds - (end - time.time()), dtn.mib()))
                time.sleep(0.05)
            calls = [one.result() for one in clients]
    # A short run has thirds in place of minutes, and so fewer samples and more slack.
    parts, slack = (seconds // 60, 1.05) if seconds >= 180 else (3, 1.1)
    times, mib = np.transpose(memory)
    levels = [np.median(mib[times * parts // seconds == part]) for part in range(parts)]
    print(f"\n{sum(calls)} answers, {sum(calls[:CELL_CLIENTS])} by cells; peak {mib.max():.0f} MiB")
    print(f"Median MiB of each {seconds / parts:.0f} s: {np.round(levels)}")
    assert min(calls) > 0
    settled = levels[parts // 3 :]  # The cache fills first.
    assert SANITIZED or max(settled) <= slack * min(settled)


@pytest.mark.parametrize(
    "ask",
    [
        lambda client, grid: client.operator(L_SHAPE).gradient("x^2", grid=grid),
        lambda client, grid: client.operator(L_SHAPE).poisson("x", "0", grid=grid),
        lambda client, grid: client.setup({**L_SHAPE, "electrodes": {"count": 3}}).potential(
            Protocol.trigonometric(), grid=grid
        ),
    ],
    ids=["laplace", "poisson", "eit"],
)
def test_work_stops_when_its_caller_has_gone(tmp_path, ask):
    with Service(tmp_path, "--metrics", "127.0.0.1:0") as dtn:
        address = dtn.process.stdout.readline().split()[-1]
        ask(Client(dtn.address), 4)
        with pytest.raises(Error) as raised:
            ask(Client(dtn.address, timeout=0.5), 1500)
        assert raised.value.code == "DEADLINE_EXCEEDED"
        # Work that ran to its end would count as a success.
        for _ in range(600):
            if any('code="CANCELLED"' in name for name in scrape(address)[1]):
                return
            time.sleep(0.1)
    pytest.fail("the call was not cancelled")


def test_requests_past_a_limit_are_refused_before_memory_is_taken(dtn, client):
    operator = client.operator(DISK)
    operator.spectrum(2)
    tank = client.setup({**DISK, "electrodes": {"count": 16}})
    angles = np.linspace(0, 6, 20_001)
    before = dtn.mib()
    for ask in (
        lambda: client.register_domain(np.c_[np.cos(angles), np.sin(angles)]),
        lambda: client.train(DISK, nodes=2**30),
        lambda: operator.interior("x", grid=2**15),
        lambda: operator.interior(256 * ["x"], grid=2048),
        lambda: operator.flux(257 * ["x"]),
        lambda: operator.flux(5001 * "x+" + "x"),
        lambda: operator.flux(201 * "(" + "x" + 201 * ")"),
        lambda: operator.spectrum(2**30),
        lambda: operator.poisson(256 * ["x"], 0, grid=2048),
        lambda: client.setup({**DISK, "electrodes": {"count": 256}}).sensitivity(
            Protocol.scan(), pixels=64
        ),
        lambda: tank.sensitivity(Protocol.scan(), pixels=512),
        lambda: tank.potential(Protocol.scan(), grid=2048),
    ):
        with pytest.raises(Error, match="limit") as raised:
            ask()
        assert raised.value.reason == "LIMIT_EXCEEDED"
        assert SANITIZED or dtn.mib() < before + 60


def test_streams_are_limited_and_leave_room_for_queries(dtn, client):
    operator = client.operator(DISK)
    operator.spectrum(2)
    name = client.train(DISK, **ENDLESS).name.encode()
    with grpc.insecure_channel(dtn.address) as channel:
        watch = channel.unary_stream("/dtn.v1.DtnService/WatchJob")
        streams = [watch(bytes([10, len(name)]) + name) for _ in range(256)]
        for stream in streams:
            next(stream)
        with pytest.raises(Error, match="256 open streams"):
            client.wait(name.decode())
        check_interior(operator, 1)
