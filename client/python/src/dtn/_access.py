"""How a client proves who it is, and checks who the server is."""

import os
import re
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import grpc

File = str | os.PathLike[str] | None

_LOCAL = re.compile(r"unix:.*|(localhost|127(\.\d{1,3}){3}|\[::1\]):\d+")
_ON = ("1", "true", "yes", "on")
_OFF = ("", "0", "false", "no", "off")
_CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    # Pings show a frozen server, however long a call is quiet. Newer gRPC reads the second timeout.
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
    # A web proxy from the environment would be sent the user's data, even for localhost.
    ("grpc.enable_http_proxy", 0),
]


def _pem_in(file: Path) -> bytes:
    content = file.read_bytes()
    if b"-----BEGIN " not in content:
        raise ValueError(f"{file} is not a PEM file")
    return content


def _system_authorities() -> bytes | None:
    """Left to itself, grpcio trusts a list of its own, or the file that its variable names."""
    if os.environ.get("GRPC_DEFAULT_SSL_ROOTS_FILE_PATH"):
        return None
    trusted = ssl.create_default_context().get_ca_certs(binary_form=True)
    return "".join(map(ssl.DER_cert_to_PEM_cert, trusted)).encode() or None


@dataclass(frozen=True, kw_only=True)
class Access:
    """A bearer token or its file, and PEM files for TLS.

    `tls` trusts the system's authorities, and any of the PEM files implies it. `plaintext` lets the
    token travel unencrypted to another machine.
    """

    token: str | None = field(default=None, repr=False)
    token_file: File = None
    tls: bool = False
    tls_ca: File = None
    tls_cert: File = None
    tls_key: File = None
    plaintext: bool = False

    @classmethod
    def from_environment(cls) -> Self:
        """From DTN_TOKEN, DTN_TLS_CA and so on, which the command line reads too."""
        settings: dict[str, Any] = {
            name: os.environ.get("DTN_" + name.upper(), "") for name in cls.__dataclass_fields__
        }
        for switch in ("tls", "plaintext"):
            word = settings[switch].lower()
            if word not in _ON + _OFF:
                raise ValueError(f"DTN_{switch.upper()} is {word!r}; set it to 1 or 0")
            settings[switch] = word in _ON
        return cls(**settings)

    def headers(self) -> list[tuple[str, str]]:
        token = Path(self.token_file).read_text("utf-8-sig") if self.token_file else self.token
        if not token:
            return []
        if not re.fullmatch(r"[!-~]+", token.strip()):
            raise ValueError("the token must be ASCII characters without spaces")
        return [("authorization", "Bearer " + token.strip())]

    def channel(self, address: str) -> Any:
        if bool(self.tls_cert) != bool(self.tls_key):
            raise ValueError("a client certificate and its key must be given together")
        files = (self.tls_ca, self.tls_key, self.tls_cert)
        if self.tls or any(files):
            ca, key, cert = (_pem_in(Path(file)) if file else None for file in files)
            credentials = grpc.ssl_channel_credentials(ca or _system_authorities(), key, cert)
            return grpc.secure_channel(address, credentials, _CHANNEL_OPTIONS)
        if self.headers() and not self.plaintext and not _LOCAL.fullmatch(address):
            raise ValueError(
                f"the token would travel unencrypted to {address}; turn on the option `tls`, or "
                "`plaintext` on a network you trust"
            )
        return grpc.insecure_channel(address, _CHANNEL_OPTIONS)
