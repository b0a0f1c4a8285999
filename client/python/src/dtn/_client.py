"""The client, and the resources that it manages."""

import os
from collections.abc import Callable, Mapping
from typing import Any, Self

from numpy.typing import ArrayLike

from dtn import _shapes
from dtn._access import Access
from dtn._api import Message
from dtn._arrays import Fields, matrix
from dtn._connection import Connection
from dtn._eit import Setup, setup_request
from dtn._operator import Operator
from dtn._shapes import Curve


def _name(collection: str, given: str) -> str:
    return given if given.startswith(collection + "/") else f"{collection}/{given}"


def _method(verb: str, kind: str) -> str:
    kinds = ["domain", "setup", "operator", *([] if verb == "Delete" else ["job"])]
    if kind not in kinds:
        raise ValueError(f"the kind is {kind!r}; give one of {', '.join(kinds)}")
    return verb + kind.title()


def _options(nodes: int | ArrayLike | None, method: str, others: Fields) -> Fields:
    options: Fields = {**others, "method": "METHOD_" + method.upper().replace("-", "_")}
    if isinstance(nodes, int):
        options["node_count"] = nodes
    elif nodes is not None:
        options["node_points"] = matrix(nodes)
    return options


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

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def register_domain(self, shape: Curve, name: str = "", smooth: bool = False) -> Message:
        """Takes a polygon's vertices, one curve, or all that a domain file holds."""
        return self.call("RegisterDomain", shape=_shapes.shape(shape, smooth), alias=name)

    def operator(
        self,
        domain: str | Curve,
        *,
        nodes: int | ArrayLike | None = None,
        method: str = "adaptive",
        **options: Any,
    ) -> Operator:
        """For a shape, a name or an id. `options` are more fields of TrainingOptions."""
        return Operator(self, self._domain_name(domain), _options(nodes, method, options))

    def train(
        self,
        domain: str | Curve,
        *,
        nodes: int | ArrayLike | None = None,
        method: str = "adaptive",
        **options: Any,
    ) -> Message:
        """Returns the job at once."""
        return self.call(
            "Train", domain=self._domain_name(domain), options=_options(nodes, method, options)
        )

    def setup(self, setup: str | Mapping[str, Any], name: str = "", smooth: bool = False) -> Setup:
        """Registers what a setup file holds, or finds a setup by its name or id."""
        if isinstance(setup, str):
            return Setup(self, self.get("setup", setup))
        return Setup(
            self, self.call("RegisterSetup", alias=name, **setup_request(setup, smooth)).setup
        )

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

    def _domain_name(self, domain: str | Curve) -> str:
        return (
            _name("domains", domain)
            if isinstance(domain, str)
            else str(self.register_domain(domain).name)
        )
