"""The compose files as Debian's docker-compose reads them, and the servers that they would start.

No engine is needed. A server runs in a network of its own, with a scratch folder for /data.
"""

import contextlib
import json
import os
import re
import shutil
import subprocess

import pytest
from service import BIN, ROOT, SANITIZER_SETTINGS

yaml = pytest.importorskip("yaml", reason="install docker-compose")
pytestmark = pytest.mark.skipif(not shutil.which("docker-compose"), reason="install docker-compose")

MANUAL = (ROOT / "docs" / "deploy.md").read_text()


@pytest.fixture
def folder(tmp_path):
    """A copy of docker/, without the user's password."""
    return shutil.copytree(ROOT / "docker", tmp_path / "docker", ignore=lambda *_: [".env"])


def resolve(folder, *files):
    command = ["docker-compose", *(f"--file={file}" for file in files), "config"]
    return yaml.safe_load(subprocess.check_output(command, cwd=folder))


def make_password(folder):
    (step,) = re.findall(r"^.*DTN_DB_PASSWORD=.*$", MANUAL, re.MULTILINE)
    subprocess.run(["sh", "-ec", step], cwd=folder, check=True)


def instruction(name):
    return re.search(rf"^{name} (.*)", (ROOT / "docker/Dockerfile").read_text(), re.MULTILINE)[1]


@contextlib.contextmanager
def container(folder, service):
    """Yields the server's address, and a function like `docker-compose exec`."""
    as_root = os.geteuid() == 0
    isolate = ["unshare", "--net", *([] if as_root else ["--map-root-user"])]
    if subprocess.run([*isolate, "true"]).returncode:
        pytest.skip("this user cannot make namespaces")
    (data := folder / "data").mkdir()
    script, installed = instruction(r"COPY --from=build(?= /source/docker/)").split()
    (folder / os.path.basename(installed)).symlink_to(ROOT / script.removeprefix("/source/"))

    def outside(word):
        return re.sub(r"(^|(?<==))/data\b", str(data), word)

    settings = dict(pair.split("=") for pair in instruction("ENV").split())
    settings |= service.get("environment", {})
    environment = SANITIZER_SETTINGS | {name: outside(value) for name, value in settings.items()}
    environment["PATH"] = f"{folder}:{BIN}:/usr/bin:/usr/sbin"
    words = map(outside, json.loads(instruction("ENTRYPOINT")) + service.get("command", []))
    command = [*isolate, "sh", "-c", 'ip link set lo up && exec "$@"', "--", *words]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        enter = ["nsenter", f"--target={server.pid}", "--net"]
        enter += [] if as_root else ["--user", "--preserve-credentials"]

        def execute(*words):
            return subprocess.run([*enter, *words], env=environment).returncode

        try:
            yield server.stdout.readline().removeprefix("listening on ").strip(), execute
        finally:
            server.terminate()
    assert server.returncode == 0


def assert_healthy_and_guarded(address, execute):
    assert address == "0.0.0.0:50051"
    assert execute(*json.loads(instruction("HEALTHCHECK").split("CMD")[1])) == 0
    assert execute("env", "--unset=DTN_TOKEN_FILE", "dtn", "health") != 0


@pytest.mark.parametrize(
    ("added", "token"),
    [
        ({}, "token"),
        ({"command": ["--workers", "1"]}, "token"),
        ({"command": ["--token-file", "/data/token", "--listen=0.0.0.0:50051"]}, "token"),
        ({"environment": {"DTN_TOKEN_FILE": "/data/own"}}, "own"),
        (
            {"command": ["--token-file=/data/own"], "environment": {"DTN_TOKEN_FILE": "/data/own"}},
            "own",
        ),
    ],
)
def test_one_server_with_the_users_settings(folder, added, token):
    (folder / "own.yaml").write_text(json.dumps({"services": {"dtn": added}}))
    service = resolve(folder, "compose.yaml", "own.yaml")["services"]["dtn"]
    with container(folder, service) as running:
        assert_healthy_and_guarded(*running)
    assert {path.name for path in (folder / "data").iterdir()} & {"token", "own"} == {token}


def test_a_replica_answers_the_proxy_where_it_asks(folder, postgres):
    make_password(folder)
    services = resolve(folder, "compose.replicas.yaml")["services"]
    services["dtn-1"]["environment"]["DTN_STORE"] = postgres
    proxy = services["haproxy"]["environment"]
    assert set(re.findall(r"\$\{(\w+)\}", (folder / "haproxy.cfg").read_text())) == set(proxy)
    ask = f"""import http.client
connection = http.client.HTTPConnection("127.0.0.1:{proxy["DTN_HEALTH_PORT_1"]}")
connection.request("GET", "/health")
assert connection.getresponse().status == 200"""
    with container(folder, services["dtn-1"]) as (address, execute):
        assert_healthy_and_guarded(address, execute)
        assert execute("python3", "-c", ask) == 0


def test_the_password_is_made_once(folder):
    def passwords():
        make_password(folder)
        services = resolve(folder, "compose.replicas.yaml")["services"]
        ours = {services[name]["environment"]["PGPASSWORD"] for name in ("dtn-1", "dtn-2")}
        return ours | {services["postgres"]["environment"]["POSTGRES_PASSWORD"]}

    (first,) = passwords()
    assert (len(first), (folder / ".env").stat().st_mode & 0o777) == (48, 0o600)
    assert passwords() == {first}


def test_volumes_keep_their_names_whatever_the_project_is_called(folder):
    make_password(folder)
    volumes = resolve(folder, "compose.yaml", "compose.replicas.yaml")["volumes"].values()
    names = {"dtn_data", "dtn-replicas_token", "dtn-replicas_database"}
    assert {volume["name"] for volume in volumes} == names
