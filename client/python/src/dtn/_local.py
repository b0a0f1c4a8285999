"""A private server, which lives no longer than this process."""

import os
import shutil
import subprocess
import weakref


def _stop(process: "subprocess.Popen[str]") -> None:
    process.communicate()  # It serves until its input closes.


class LocalServer:
    def __init__(self, program: str | os.PathLike[str] | None) -> None:
        found = program or shutil.which("dtn-server")
        if not found:
            raise FileNotFoundError("dtn-server is not on PATH; install it, or give its path")
        pipe = subprocess.PIPE
        process = subprocess.Popen([found, "--private"], stdin=pipe, stdout=pipe, text=True)
        self.stop = weakref.finalize(self, _stop, process)
        announcement = process.stdout.readline() if process.stdout else ""
        if not announcement.startswith("listening on "):
            self.stop()
            raise ChildProcessError(f"{found} ended at once; its message is above")
        self.address = announcement.removeprefix("listening on ").strip()
