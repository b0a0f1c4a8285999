"""Who may call: addresses, tokens, TLS and client certificates."""

import socket
import subprocess
import sys

import grpc
import pytest
from service import BIN, DISK, ROOT, SANITIZER_SETTINGS, Service, refusal

from dtn import Access, Client, Error

TOKEN = "a-token-for-this-test-only"


@pytest.fixture(scope="module")
def pem(tmp_path_factory):
    """An authority, a server and a client that it has signed, and a stranger."""
    folder = tmp_path_factory.mktemp("pem")
    signed = "-CA ca.crt -CAkey ca.key -addext subjectAltName=IP:127.0.0.1"
    for name, more in (("ca", ""), ("stranger", ""), ("server", signed), ("client", signed)):
        command = (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes "
            f"-subj /CN={name} -keyout {name}.key -out {name}.crt {more}"
        )
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder


def tls_flags(pem):
    return "--tls-cert", pem / "server.crt", "--tls-key", pem / "server.key"


def python_error(address, access):
    with Client(address, access=access, retry_for=0) as client, pytest.raises(Error) as raised:
        client.all("domain")
    return raised.value.code


@pytest.mark.parametrize("address", ["0.0.0.0:0", "[::]:0", "0:0"])
def test_it_will_not_be_open_to_other_machines(tmp_path, pem, address):
    for flags in ((), tls_flags(pem)):
        assert "--token-file" in refusal(tmp_path, "--listen", address, *flags)
    assert not (tmp_path / "data").exists()
    cause = "IPv4" if "[" in address else "--metrics-token-file"
    assert cause in refusal(tmp_path, "--metrics", address)


def test_with_a_token_it_listens_on_every_address(tmp_path):
    # In a network of its own, which has only loopback.
    isolate = ["unshare", "--map-root-user", "--net"]
    if subprocess.run([*isolate, "true"]).returncode:
        pytest.skip("this user cannot make namespaces")
    server = Service(tmp_path, "--token-file", tmp_path / "token", wrapper=isolate)
    server.start("0.0.0.0:0")
    server.kill()
    assert server.address.startswith("0.0.0.0:")


def test_a_new_token_is_private_and_kept_and_never_logged(tmp_path, monkeypatch):
    file = tmp_path / "token"
    with Service(tmp_path, "--token-file", file) as dtn:
        token = file.read_text().strip()
        assert (len(token), file.stat().st_mode & 0o777) == (64, 0o600)
        assert "DTN_TOKEN" in dtn.error("health")
        dtn.restart()
        dtn.run("--token-file", file, "spectrum", DISK, "--count", 2)
        monkeypatch.setenv("DTN_TOKEN", token)
        assert dtn.run("health") == "serving\n"
        with Client(dtn.address) as client:
            assert client.operator(DISK, nodes=32).spectrum(2).values == pytest.approx([0, 1])
        for wrong in (token[:-1], token + "0"):
            assert python_error(dtn.address, Access(token=wrong)) == "UNAUTHENTICATED"
        assert token[:16] not in dtn.log() + dtn.run("--help") + repr(Access.from_environment())


@pytest.mark.parametrize(
    "method",
    [
        "/grpc.health.v1.Health/Check",
        "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
        "/dtn.v1.DtnService/WatchJob",
        "/dtn.v1.EitService/ReconstructStream",
    ],
)
def test_the_token_guards_every_service(tmp_path, method):
    with (
        Service(tmp_path, "--token-file", tmp_path / "token") as dtn,
        grpc.insecure_channel(dtn.address) as channel,
    ):
        assert channel.stream_stream(method)(iter([b""])).code() == grpc.StatusCode.UNAUTHENTICATED


def test_a_token_file_may_come_from_windows_but_not_be_weak(tmp_path):
    file = tmp_path / "token"
    for weak in ("", "\n", "short", "two words of some length"):
        file.write_text(weak)
        assert "16 to 1024" in refusal(tmp_path, "--token-file", file)
    file.write_text(f"\ufeff{TOKEN}\r\n")
    with Service(tmp_path, "--token-file", file) as dtn:
        dtn.run("--token-file", file, "health")
        for access in (Access(token=TOKEN), Access(token_file=file)):
            assert Client(dtn.address, access=access).all("job") == []


def test_clients_keep_a_token_out_of_the_clear_and_out_of_errors(dtn, monkeypatch):
    # This reaches the same server, but a client cannot tell that it is on this machine.
    dtn.address = "dns:///" + dtn.address
    for token, cause in ((TOKEN, "unencrypted"), (TOKEN + "\nx: y", "ASCII")):
        monkeypatch.setenv("DTN_TOKEN", token)
        with pytest.raises(ValueError, match=cause) as raised:
            Client(dtn.address)
        message = dtn.error("health")
        assert cause in message
        assert TOKEN not in message + str(raised.value)
    monkeypatch.setenv("DTN_TOKEN", TOKEN)
    monkeypatch.setenv("DTN_PLAINTEXT", "1")
    dtn.run("health")
    assert Client(dtn.address).all("job") == []


def test_tls_with_a_token(tmp_path, pem):
    token = tmp_path / "token"
    with Service(tmp_path, *tls_flags(pem), "--token-file", token) as dtn:
        trusting = ("--tls-ca", pem / "ca.crt")
        assert dtn.values(
            *trusting, "--token-file", token, "spectrum", DISK, "--count", 2
        ) == pytest.approx([0, 1])
        assert "token" in dtn.error(*trusting, "health")
        assert "cannot reach" in dtn.error(
            "--tls-ca", pem / "stranger.crt", "--token-file", token, "health"
        )
        access = Access(tls_ca=pem / "ca.crt", token_file=token)
        assert len(Client(dtn.address, access=access).all("operator")) == 1
        for distrustful in (Access(token_file=token), Access(tls=True, token_file=token)):
            assert python_error(dtn.address, distrustful) == "UNAVAILABLE"


@pytest.mark.parametrize("kind", ["command line", "python", "octave"])
def test_tls_trusts_the_systems_authorities(tmp_path, pem, kind):
    """The client runs where the system's list has been replaced, for it alone."""
    isolate = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*isolate, "true"]).returncode:
        pytest.skip("this user cannot make namespaces")
    matlab = BIN.parent / "matlab"
    if kind == "octave" and not (matlab / "dtn_call.mex").exists():
        pytest.skip("the MEX file was not built; install octave-dev")
    ask = {
        "command line": [BIN / "dtn", "job", "list"],
        "python": [sys.executable, "-B", "-c", "import dtn; dtn.Client(retry_for=0).all('job')"],
        "octave": ["octave-cli", "--path", matlab, "--eval", "dtn_call('ListJobs', struct());"],
    }[kind]
    replace = 'mount --bind "$0" /etc/ssl/certs/ca-certificates.crt && exec "$@"'
    with Service(tmp_path, *tls_flags(pem)) as dtn:
        settings = SANITIZER_SETTINGS | {
            "DTN_SERVER": dtn.address,
            "DTN_TLS": "1",
            "HOME": tmp_path,
        }
        settings |= {"PATH": "/usr/bin", "PYTHONPATH": ROOT / "client" / "python" / "src"}
        for authority, trusted in (("ca.crt", True), ("stranger.crt", False)):
            command = [*isolate, "sh", "-c", replace, pem / authority, *ask]
            done = subprocess.run(command, env=settings, capture_output=True, text=True)
            assert (done.returncode == 0) == trusted, done.stderr


def test_client_certificates(tmp_path, pem):
    def showing(name):
        return Access(
            tls_ca=pem / "ca.crt", tls_cert=pem / f"{name}.crt", tls_key=pem / f"{name}.key"
        )

    with Service(tmp_path, *tls_flags(pem), "--tls-client-ca", pem / "ca.crt") as dtn:
        own = ("--tls-cert", pem / "client.crt", "--tls-key", pem / "client.key")
        dtn.run("--tls-ca", pem / "ca.crt", *own, "health")
        assert Client(dtn.address, access=showing("client")).all("job") == []
        for access in (showing("stranger"), Access(tls_ca=pem / "ca.crt")):
            assert python_error(dtn.address, access) == "UNAVAILABLE"


def test_tls_files_that_do_not_fit_stop_the_server(tmp_path, pem):
    certificate = ("--tls-cert", pem / "server.crt")
    assert "--tls-key" in refusal(tmp_path, *certificate)
    assert "--tls-key" in refusal(tmp_path, "--tls-client-ca", pem / "ca.crt")
    assert "No such file" in refusal(tmp_path, *certificate, "--tls-key", pem / "none")
    assert "belong together" in refusal(tmp_path, *certificate, "--tls-key", pem / "client.key")


def test_an_address_in_use_is_an_error(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"localhost:{taken.getsockname()[1]}"
        assert "in use" in refusal(tmp_path, "--listen", address)
        assert "in use" in refusal(tmp_path, "--metrics", address)
    with Service(tmp_path, address=f"unix:{tmp_path}/s") as dtn:
        assert "in use" in refusal(tmp_path, "--listen", dtn.address)
        dtn.run("health")
        dtn.restart()  # The socket's file is still there.
        dtn.run("health")


@pytest.mark.parametrize(
    "password", ["hunter2", "x@hunter2", "x/hunter2", "hunter2%zz", "x/?hunter2"]
)
@pytest.mark.parametrize("flag", ["--store", "--data-dir"])
def test_a_password_never_reaches_the_log(tmp_path, flag, password):
    url = f"postgresql://dtn:{password}@/dtn?host={tmp_path}"
    assert "hunter2" not in refusal(tmp_path, flag, url)
    assert "hunter2" not in refusal(tmp_path, f"--stoer={url}")


def test_a_secret_in_the_wrong_place_never_reaches_the_log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "hunter2" not in refusal(tmp_path, "--store", "postgresql://127.0.0.1:hunter2/dtn")
    assert "c0ffee" not in refusal(tmp_path, "--token-file", 8 * "c0ffee")
    assert not list(tmp_path.glob("c0ffee*"))


@pytest.mark.parametrize("flag", ["--token-file", "--tls-cert", "--tls-client-ca", "--store"])
def test_an_empty_flag_turns_nothing_off(tmp_path, flag):
    assert f"{flag}: it is empty" in refusal(tmp_path, flag, "")


def test_clients_name_a_setting_that_they_cannot_use(dtn, monkeypatch):
    junk = dtn.file("no certificate", "crt")
    assert "it is empty" in dtn.error("--tls-ca", "", "health")
    assert f"{dtn.folder} is a folder" in dtn.error("--token-file", dtn.folder, "health")
    assert f"{junk} is not a PEM file" in dtn.error("--tls-ca", junk, "health")
    with pytest.raises(ValueError, match="not a PEM file"):
        Client(dtn.address, access=Access(tls_ca=junk))
    monkeypatch.setenv("DTN_TLS", "surely")
    with pytest.raises(ValueError, match="DTN_TLS"):
        Client(dtn.address)


def test_the_server_names_a_path_that_it_cannot_use(tmp_path):
    assert "No such file" in refusal(tmp_path, "--listen", f"unix:{tmp_path}/none/s")
    assert "107 bytes" in refusal(tmp_path, "--listen", f"unix:{tmp_path}/{120 * 's'}")
    assert f"{tmp_path} is a folder" in refusal(tmp_path, "--token-file", tmp_path)
    (tmp_path / "data" / "dtn.sqlite3").write_text(1000 * "junk")
    assert "data/dtn.sqlite3" in refusal(tmp_path)


def test_a_flag_comes_before_a_variable(tmp_path, monkeypatch):
    monkeypatch.setenv("DTN_STORE", f"postgresql:///dtn?host={tmp_path}")
    with Service(tmp_path):
        assert (tmp_path / "data" / "dtn.sqlite3").exists()
