"""A way to PostgreSQL that a test can cut."""

import contextlib
import os
import select
import socket
import tempfile
import threading
from urllib.parse import parse_qs, urlsplit

SOCKET = "/.s.PGSQL.5432"


class Relay:
    """Passes on bytes, between `start` and `stop`, for those who connect to its `url`."""

    def __init__(self, database_url: str) -> None:
        self.target = parse_qs(urlsplit(database_url).query)["host"][0] + SOCKET
        self.folder = tempfile.TemporaryDirectory()  # Its path is short enough for a socket.
        self.url = f"{database_url}&host={self.folder.name}"

    def start(self) -> None:
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(self.folder.name + SOCKET)
        self.listener.listen()
        self.stopping = threading.Event()
        self.thread = threading.Thread(target=self._serve, daemon=True)
        self.thread.start()

    def stop(self) -> None:
        self.stopping.set()
        self.thread.join()

    def _serve(self) -> None:
        with self.listener:
            while not self.stopping.is_set():
                if select.select([self.listener], [], [], 0.05)[0]:
                    near, _ = self.listener.accept()
                    threading.Thread(target=self._pass_on, args=(near, self.stopping)).start()
        os.unlink(self.folder.name + SOCKET)

    def _pass_on(self, near: socket.socket, stopping: threading.Event) -> None:
        with near, socket.socket(socket.AF_UNIX) as far, contextlib.suppress(ConnectionError):
            far.connect(self.target)
            while not stopping.is_set():
                for end in select.select([near, far], [], [], 0.05)[0]:
                    if not (piece := end.recv(1 << 16)):
                        return
                    (far if end is near else near).sendall(piece)
