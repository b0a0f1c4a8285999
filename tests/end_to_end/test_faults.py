"""What callers and health checks are told when the store fails."""

import http.client
import resource
import subprocess
import time

import grpc
import pytest
from disks import disk
from service import DISK, ENDLESS, L_SHAPE, Service, wait_for_state

from dtn import Client, Error

SERVING, NOT_SERVING = b"\x08\x01", b"\x08\x02"
NO_LIMIT = resource.RLIM_INFINITY


class Checks:
    """Every way to ask a server for its health."""

    def __init__(self, dtn):
        self.dtn, self.page = dtn, dtn.process.stdout.readline().split()[-1]

    def by_grpc(self, service=b""):
        with grpc.insecure_channel(self.dtn.address) as channel:
            check = channel.unary_unary("/grpc.health.v1.Health/Check")
            return check(b"\x0a" + bytes([len(service)]) + service, timeout=30)

    def by_http(self):
        connection = http.client.HTTPConnection(self.page)
        connection.request("GET", "/health")
        return connection.getresponse().status

    def wait_for(self, status):
        for _ in range(600):
            found = (self.by_grpc(), self.by_grpc(b"dtn.v1.EitService"), self.by_http())
            if found == (status, status, 200 if status == SERVING else 503):
                return
            time.sleep(0.05)
        raise TimeoutError(found)


def limit_files(dtn, size):
    resource.prlimit(dtn.process.pid, resource.RLIMIT_FSIZE, (size, NO_LIMIT))


@pytest.mark.parametrize("kib", [700, 900, 1100, 1300, 1500])
def test_no_command_hangs_as_writes_begin_to_fail(dtn, client, kib):
    """Each limit is met at another step of registering and training."""
    limit_files(dtn, kib << 10)
    failures = 0
    for radius in range(1, 60):
        command = dtn.command("interior", disk(radius), "--g", "x", "--at", "0.5,0")
        done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
        assert "0.5" in done.stdout if done.returncode == 0 else "I/O error" in done.stderr
        failures += done.returncode
        if failures == 2:
            break
    assert failures == 2
    limit_files(dtn, NO_LIMIT)
    assert client.operator(disk(radius - 1)).interior("x", [0.5, 0]).values == pytest.approx([0.5])


def test_health_and_jobs_follow_an_io_error_and_its_end(tmp_path):
    flags = ["--metrics", "127.0.0.1:0", "--lease-ms", 500]
    with Service(tmp_path, *flags) as dtn, Client(dtn.address, retry_for=0) as client:
        checks, trained = Checks(dtn), client.operator(L_SHAPE)
        trained.interior("x", [0.5, 0.5])
        job = client.train(DISK, **ENDLESS).name
        wait_for_state(client, job, "RUNNING")
        checks.wait_for(SERVING)

        limit_files(dtn, 16 << 10)
        with pytest.raises(Error, match="I/O error"):
            client.wait(job, timeout=60)
        wait_for_state(client, job, "QUEUED")
        checks.wait_for(NOT_SERVING)
        assert "not healthy: the store failed: disk I/O error" in dtn.error("health")
        assert trained.interior("x", [0.5, 0.5]).values == pytest.approx([0.5])

        limit_files(dtn, NO_LIMIT)
        checks.wait_for(SERVING)
        client.check_health()
        wait_for_state(client, job, "RUNNING")


def test_a_database_that_takes_no_writes_is_not_healthy(tmp_path, postgres):
    def set_read_only(value):
        name = postgres.rsplit("=", 1)[1]
        commands = [
            f"ALTER DATABASE {name} SET default_transaction_read_only = {value}",
            f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'",
        ]
        for command in commands:
            subprocess.run(["psql", "-Xqc", command, postgres.rsplit("&", 1)[0]], check=True)

    with Service(tmp_path, "--store", postgres, "--metrics", "127.0.0.1:0") as dtn:
        checks = Checks(dtn)
        set_read_only("on")
        assert "read-only" in dtn.error("domain", "add", DISK)
        checks.wait_for(NOT_SERVING)
        set_read_only("off")
        checks.wait_for(SERVING)
        dtn.run("domain", "add", DISK)


def test_a_client_may_ping_through_a_quiet_wait(tmp_path):
    """By gRPC's defaults, the third ping would end the connection."""
    options = [
        ("grpc.keepalive_time_ms", 6000),
        ("grpc.keepalive_permit_without_calls", 1),
        ("grpc.http2.max_pings_without_data", 0),
    ]
    with Service(tmp_path, "--workers", 0) as dtn, Client(dtn.address) as client:
        name = client.train(DISK).name.encode()
        with grpc.insecure_channel(dtn.address, options) as channel:
            watch = channel.unary_stream("/dtn.v1.DtnService/WatchJob")
            with pytest.raises(grpc.RpcError) as raised:
                list(watch(b"\x0a" + bytes([len(name)]) + name, timeout=32))
        assert raised.value.code() == grpc.StatusCode.DEADLINE_EXCEEDED
