"""A server keeps within its container's limits, however much it is asked at once."""

import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
from disks import disk
from service import DISK, L_SHAPE, SANITIZED, Service, case, scrape

from dtn import Client, Error, Protocol
from dtn._api import METHODS

MIB = 1 << 20
FORWARD = "/dtn.v1.EitService/Forward"


def in_container(folder, groups, files):
    """A wrapper under which a server reads these as its control groups. Nothing enforces them."""
    for name, content in files.items():
        (folder / "cgroup" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "cgroup" / name).write_text(f"{content}\n")
    (folder / "groups").write_text(groups)
    script = 'mount --bind "$0/cgroup" /sys/fs/cgroup && mount --bind "$0/groups" /proc/$$/cgroup'
    wrapper = [
        "unshare",
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        script + ' && exec "$@"',
        folder,
    ]
    if subprocess.run([*wrapper, "true"], check=False).returncode != 0:
        pytest.skip("this user cannot mount folders")
    return wrapper


def with_memory(folder, mib):
    return in_container(folder, "0::/\n", {"memory.max": mib * MIB})


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/\n", {"cpu.max": "50000 100000", "memory.max": 400 * MIB}),
        (
            "0::/slice/unit\n",
            {
                "slice/cpu.max": "100000 100000",
                "slice/memory.max": 800 * MIB,
                "slice/unit/cpu.max": "max 100000",
                "slice/unit/memory.max": "max",
                "slice/unit/memory.high": 400 * MIB,
            },
        ),
        (
            "4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n",
            {
                "cpu,cpuacct/cpu.cfs_quota_us": 100000,
                "cpu,cpuacct/cpu.cfs_period_us": 100000,
                "memory/memory.limit_in_bytes": 400 * MIB,
            },
        ),
    ],
    ids=["container", "systemd", "version-1"],
)
def test_defaults_follow_the_limits_of_a_container(tmp_path, groups, files):
    wrapper = in_container(tmp_path, groups, files)
    with Service(tmp_path, "--metrics", "127.0.0.1:0", wrapper=wrapper) as dtn:
        counts = scrape(dtn.process.stdout.readline().split()[-1])[1]
        assert counts["dtn_cache_budget_bytes"] == 100 * MIB
        assert "cores: 1; memory: 400 MiB" in dtn.log()


def test_no_limit_leaves_the_whole_machine(tmp_path, dtn):
    whole = re.search("cores: .*", dtn.log())[0]
    files = {"cpu.max": "max 100000", "memory.max": "max", "cpu.cfs_quota_us": -1}
    (folder := tmp_path / "other").mkdir()
    with Service(folder, wrapper=in_container(folder, "0::/\n", files)) as other:
        assert whole in other.log()


def test_a_solid_too_large_for_the_container_is_refused(tmp_path):
    with Service(tmp_path, wrapper=with_memory(tmp_path, 64)) as dtn, Client(dtn.address) as client:
        with pytest.raises(Error, match="0.031") as raised:
            client.setup(case("solid_tank_two_rings")["setup"]).forward(Protocol.scan())
        assert raised.value.reason == "LIMIT_EXCEEDED"


def test_large_queries_that_must_wait_give_up_their_memory(tmp_path):
    with (
        Service(tmp_path, wrapper=with_memory(tmp_path, 200)) as dtn,
        Client(dtn.address) as client,
    ):
        operator = client.operator(L_SHAPE)
        data = [f"{k}*x*y" for k in range(1, 41)]

        def ask(_):
            return np.nanmax(operator.interior(data, grid=150).values, axis=(1, 2))

        alone = ask(0)
        assert alone == pytest.approx(2 * np.arange(1, 41), rel=0.02)
        for one in ThreadPoolExecutor(40).map(ask, range(40)):
            assert one == pytest.approx(alone, rel=1e-12)
        assert SANITIZED or dtn.mib("VmHWM") < 400


def test_work_that_is_put_back_gives_the_same_answer(tmp_path, client):
    def ask(to, radius):
        network = to.operator(disk(radius), nodes=64, method="adam", adam={"epochs": 40})
        return network.flux("x*y").values

    (folder := tmp_path / "small").mkdir()
    wrapper = with_memory(folder, 16)
    radii = np.linspace(1.1, 1.5, 4)
    with Service(folder, "--workers", 1, wrapper=wrapper) as dtn, Client(dtn.address) as small:
        crowded = list(ThreadPoolExecutor(4).map(lambda radius: ask(small, radius), radii))
        assert "gives way" in dtn.log()
    assert np.allclose(crowded, [ask(client, radius) for radius in radii], rtol=0, atol=1e-10)


def test_a_mesh_with_a_node_on_each_end_of_many_electrodes_takes_bounded_memory(dtn, client):
    body = client.setup(DISK | {"electrodes": {"count": 128, "width": np.pi / 128}})
    angles = (np.arange(256) + 0.5) * np.pi / 128
    nodes = np.r_[np.c_[np.cos(angles), np.sin(angles)], [[0, 0]]]
    fan = [[k, (k + 1) % 256, 256] for k in range(256)]
    body.sensitivity(Protocol.quadruples([[0, 1, 3, 4]]), mesh=(nodes, fan))
    assert SANITIZED or dtn.mib("VmHWM") < 450


def send_bytes(dtn, request):
    with grpc.insecure_channel(dtn.address) as channel, pytest.raises(grpc.RpcError) as raised:
        channel.unary_unary(FORWARD)(request, timeout=120)
    return raised.value


def test_a_request_that_would_swell_is_refused_before_it_is_parsed(dtn, client):
    empty_medium = METHODS["Forward"].request(media=[{}]).SerializeToString()
    error = send_bytes(dtn, empty_medium * (20 * MIB))
    assert error.code() == grpc.StatusCode.OUT_OF_RANGE
    assert "512 MiB once parsed" in error.details()
    assert SANITIZED or dtn.mib("VmHWM") < 200


@pytest.mark.parametrize("garbage", [b"\x0a\x05abc", b"\xff" * 20, b"\x0b\x0c", b"\x00"])
def test_a_malformed_request_is_named(dtn, garbage):
    error = send_bytes(dtn, garbage)
    assert error.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert "not a dtn.v1.ForwardRequest" in error.details()


def test_many_large_requests_take_bounded_memory_and_are_all_answered(tmp_path):
    values = np.cos(np.linspace(0, 2 * np.pi, 512, endpoint=False)) * np.ones((16_000, 1))

    def ask(_):
        with Client(dtn.address, retry_for=300) as client:
            return client.operator(DISK, nodes=512).interior(values, [0, 0.5]).values

    with Service(tmp_path, wrapper=with_memory(tmp_path, 1024)) as dtn:
        alone = ask(0)
        for one in ThreadPoolExecutor(32).map(ask, range(32)):
            assert one == pytest.approx(alone, abs=1e-12)
        assert SANITIZED or dtn.mib("VmHWM") < 1024  # The requests come to 2000.
