"""The client, and the resources that it manages."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from dtn._access import Access
from dtn._api import Message
from dtn._arrays import Fields
from dtn._connection import Connection
from dtn._documents import File, document, is_image
from dtn._eit import Setup
from dtn._local import LocalServer
from dtn._medium import Medium
from dtn._operator import Operator
from dtn._recording import Recording
from dtn._shapes import Mesh

# A domain file, all that one holds, one curve or surface, the vertices of a polygon, or a mask.
Shape = File | Mapping[str, Any] | ArrayLike


def _name(collection: str, given: str) -> str:
    return given if given.startswith(collection + "/") else f"{collection}/{given}"


def _method(verb: str, kind: str) -> str:
    kinds = ["domain", "setup", "operator", *([] if verb == "Delete" else ["job"])]
    if kind not in kinds:
        raise ValueError(f"the kind is {kind!r}; give one of {', '.join(kinds)}")
    return verb + kind.title()


class Client(Connection):
    """A connection to a server. It is safe to share between threads.

    `timeout` is each call's deadline in seconds, and `retry_for` how long to repeat a call while
    the server is unavailable. With `train_on_demand`, a query trains what it needs, and
    `on_progress` hears of it.
    """

    def __init__(
        self,
        address: str | None = None,
        *,
        access: Access | None = None,
        timeout: float = 600,
        retry_for: float = 3,
        train_on_demand: bool = True,
        on_progress: Callable[[Message], None] | None = None,
    ) -> None:
        address = address or os.environ.get("DTN_SERVER") or "127.0.0.1:50051"
        access = access or Access.from_environment()
        super().__init__(address, access, timeout, retry_for, train_on_demand, on_progress)
        self._server: LocalServer | None = None

    @classmethod
    def local(cls, program: str | File | None = None, **settings: Any) -> Self:
        """Starts a private dtn-server, which stops with this client and keeps what it trains."""
        server = LocalServer(program)
        client = cls(server.address, access=Access(), **settings)
        client._server = server
        return client

    def close(self) -> None:
        super().close()
        if self._server:
            self._server.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def check_health(self) -> None:
        """Raises, with the cause, unless the server can read and write its store."""
        self.call("CheckHealth")

    def register_domain(self, shape: Shape, name: str = "", smooth: bool = False) -> Message:
        """Takes the Path of a domain file, all that one holds, a curve, vertices, or a mask."""
        kind = "mask" if is_image(shape) else "polygon"
        given = shape if isinstance(shape, os.PathLike | Mapping) else {kind: shape}
        return self._register("Domain", document(given, smooth), name)

    def operator(
        self,
        domain: str | Shape,
        *,
        nodes: int | ArrayLike | None = None,
        method: str = "adaptive",
        **options: Any,
    ) -> Operator:
        """For a shape, a name or an id. `options` are more fields of TrainingOptions."""
        return self._operator(domain, nodes, method, options)

    def train(
        self,
        domain: str | Shape,
        *,
        nodes: int | ArrayLike | None = None,
        method: str = "adaptive",
        **options: Any,
    ) -> Message:
        """Returns the job at once."""
        return self.call("Train", **self._operator(domain, nodes, method, options).selector)

    def setup(
        self, setup: str | File | Mapping[str, Any], name: str = "", smooth: bool = False
    ) -> Setup:
        """Registers the Path of a setup file or what one holds, or finds a setup by name or id."""
        if isinstance(setup, str):
            return Setup(self, self.get("setup", setup))
        return Setup(self, self._register("Setup", document(setup, smooth), name).setup)

    def mesh_setup(
        self,
        mesh: Mesh,
        electrodes: Iterable[ArrayLike],
        contact_impedance: ArrayLike = 0,
        name: str = "",
    ) -> Setup:
        """A body that is a mesh. An electrode is one node of its boundary, or a patch of them."""
        reply = self.call(
            "RegisterSetup",
            medium=Medium(mesh=mesh, contact_impedance=contact_impedance).fields(),
            electrode_nodes=[{"nodes": np.ravel(nodes).tolist()} for nodes in electrodes],
            alias=name,
        )
        return Setup(self, reply.setup)

    def recording(self, path: str | File) -> Recording:
        """Opens a device's file."""
        return Recording(self, path)

    def get(self, kind: str, name: str) -> Message:
        """A "domain", "setup", "job" or "operator"."""
        field = "operator_name" if kind == "operator" else "name"
        return self.call(_method("Get", kind), **{field: _name(kind + "s", name)})

    def all(self, kind: str) -> list[Message]:
        """Every "domain", "setup", "job" or "operator"."""
        found, token = [], ""
        while True:
            page = self.call(_method("List", kind) + "s", page_token=token)
            found += getattr(page, kind + "s")
            if not (token := page.next_page_token):
                return found

    def delete(self, kind: str, name: str) -> None:
        """A "domain", "setup" or "operator"."""
        self.call(_method("Delete", kind), name=_name(kind + "s", name))

    def cancel(self, job: str) -> Message:
        return self.call("CancelJob", name=_name("jobs", job))

    def _register(self, kind: str, files: Fields, name: str) -> Message:
        request = self.call("Read" + kind, document=files)
        request.alias = name
        return self._send("Register" + kind, request)

    def _operator(
        self, domain: str | Shape, nodes: int | ArrayLike | None, method: str, options: Fields
    ) -> Operator:
        found = (
            _name("domains", domain) if isinstance(domain, str) else self.register_domain(domain)
        )
        options = {**options, "method": "METHOD_" + method.upper().replace("-", "_")}
        return Operator(self, found, nodes, options)
