"""Calls, with deadlines, retries and training on demand."""

import contextlib
import functools
import math
import time
from collections.abc import Callable, Iterator
from typing import Any

import grpc

from dtn._access import Access
from dtn._api import CLASSES, METHODS, Message

# More than any query needs, unless someone keeps deleting its operators.
_MAX_TRAININGS = 8
# In seconds. To gRPC, a deadline that overflows its clock has passed already.
_FOREVER = 1e9
# A proxy whose server dies in mid-call resets the stream, and gRPC reports that under any of these
# codes. The server's own errors have a reason.
_CUT_OFF = {(code, "UNSPECIFIED") for code in ("CANCELLED", "INTERNAL", "UNKNOWN")}


class Error(Exception):
    """A failed call or job. `reason` is stable, such as "BAD_GEOMETRY"; `code` is gRPC's."""

    def __init__(self, status: Message) -> None:
        super().__init__(status.message)
        self.detail = CLASSES["dtn.v1.ErrorDetail"].FromString(
            status.details[0].value if status.details else b""
        )
        self.code: str = next(code.name for code in grpc.StatusCode if code.value[0] == status.code)
        reasons = self.detail.DESCRIPTOR.fields_by_name["reason"].enum_type.values_by_number
        self.reason: str = reasons.get(self.detail.reason, reasons[0]).name.removeprefix("REASON_")


def _error_from(failure: Any) -> Error:
    status = CLASSES["dtn.v1.Status"]
    for key, value in failure.trailing_metadata() or ():
        if key == "grpc-status-details-bin":
            return Error(status.FromString(value))
    return Error(status(code=failure.code().value[0], message=failure.details()))


def _left(deadline: float) -> float | None:
    seconds = deadline - time.monotonic()
    return None if seconds > _FOREVER else seconds


class Connection:
    def __init__(
        self,
        address: str,
        access: Access,
        timeout: float,
        retry_for: float,
        train_on_demand: bool,
        on_progress: Callable[[Message], None] | None,
    ) -> None:
        self._channel = access.channel(address)
        self._headers = access.headers()
        self._timeout, self._retry_for = timeout, retry_for
        self._train_on_demand, self._on_progress = train_on_demand, on_progress

    def close(self) -> None:
        self._channel.close()

    def call(self, method: str, **fields: Any) -> Message:
        """Any unary RPC by name, with its request's fields. Messages among them may be dicts."""
        request = METHODS[method].request(**fields)
        if self._train_on_demand and hasattr(request, "start_training"):
            request.start_training = True
        for _ in range(_MAX_TRAININGS):
            try:
                return self._send(method, request)
            except Error as error:
                if not error.detail.job or not self._train_on_demand:
                    raise
                job = error.detail.job
            self.wait(job)
        return self._send(method, request)

    def wait(self, job_name: str, timeout: float | None = None) -> Message:
        """Follows a job to its end. Raises the job's own error if it fails or is cancelled."""
        watch = self._stub(self._channel.unary_stream, "WatchJob")
        request = METHODS["WatchJob"].request(name=job_name)
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        waited = 0.0
        while True:
            news = watch(request, timeout=_left(deadline))
            try:
                for job in news:
                    waited = 0.0
                    if self._on_progress:
                        self._on_progress(job)
                    if job.HasField("error"):
                        raise Error(job.error)
                    if job.done:
                        return job
            except grpc.RpcError as failure:
                waited = self._pause(failure, waited, self._retry_for)
            finally:
                news.cancel()  # A notebook keeps a traceback, and with it the call.

    def _stream(self, method: str, requests: Iterator[Message]) -> Iterator[Message]:
        responses = self._stub(self._channel.stream_stream, method)(requests)
        try:
            yield from responses
        except grpc.RpcError as failure:
            raise _error_from(failure) from None
        finally:
            responses.cancel()

    def _stub(self, kind: Any, method: str) -> Any:
        known = METHODS[method]
        stub = kind(known.path, known.request.SerializeToString, known.response.FromString)
        return functools.partial(stub, metadata=self._headers)

    def _send(self, method: str, request: Message) -> Message:
        send = self._stub(self._channel.unary_unary, method)
        deadline = time.monotonic() + self._timeout
        waited = 0.0
        while True:
            try:
                return send(request, timeout=_left(deadline))
            except grpc.RpcError as failure:
                waited = self._pause(
                    failure, waited, 0 if method.startswith("Delete") else self._retry_for
                )

    def _pause(self, failure: Any, waited: float, patience: float) -> float:
        """Raises unless the call should be made again. Returns the time waited in all."""
        error = _error_from(failure)
        passing = error.code == "UNAVAILABLE" or (error.code, error.reason) in _CUT_OFF
        if not passing or waited >= patience:
            raise error from None
        pause = min(max(waited, 0.02), 0.5)
        end = time.monotonic() + pause
        # A channel reconnects only while something waits on it.
        ready = grpc.channel_ready_future(self._channel)
        with contextlib.suppress(grpc.FutureTimeoutError):
            ready.result(pause)
        ready.cancel()
        time.sleep(max(0, end - time.monotonic()))
        return waited + pause
