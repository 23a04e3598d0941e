"""A connection to skillkeeper. Each message is one line of JSON."""

import contextlib
import json
import os
import socket
from typing import Any

Message = dict[str, Any]

# The private folder of this run, which holds its sockets.
RUN_FOLDER = os.environ.get("SKILLKEEPER_RUN_FOLDER", "")


class Channel:
    def __init__(self) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect(os.path.join(RUN_FOLDER, "run.sock"))
        self.lines = self.socket.makefile("rb")

    def send(self, message: Message) -> None:
        # A broken connection shows as the end of the messages.
        with contextlib.suppress(OSError):
            self.socket.sendall(json.dumps(message).encode() + b"\n")

    def receive(self) -> "Message | None":
        """Returns the next message, or None if skillkeeper has closed the connection."""
        try:
            line = self.lines.readline()
        except OSError:
            return None
        return json.loads(line) if line else None

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)
        self.socket.close()
