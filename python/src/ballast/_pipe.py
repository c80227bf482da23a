"""Requests to a model in a child process. The protocol is described in internal/cli/pipe."""

import errno
import json
import secrets
from collections.abc import Mapping
from typing import Any

from ._errors import BallastError, NothingLeft, ProcessError
from ._process import Process, arguments

_decode = json.JSONDecoder().raw_decode


class Pipe:
    def __init__(self, flags: Mapping[str, object], command: str = "pipe") -> None:
        self.process = Process([command, *arguments(flags)])
        self._in_step = True  # false after an interrupt, which may have left a reply unread
        self._answered = False

    def call(self, *requests: bytes) -> Any:
        """Sends the members of one or more requests, which arrive together or not at all, and returns the last one's result."""
        with self.process.lock:
            self._begin()
            self._write(b"\x1e{%b}\n" % b"}\x1f{".join(requests))
            line = self._read(b"\n")
            self._in_step = self._answered = True
        reply = _decode(line.decode())[0]
        if "error" in reply:
            raise (NothingLeft if "nothing_left" in reply else BallastError)(reply["error"])
        return reply.get("result")

    def send(self, requests: list[bytes]) -> None:
        """Sends requests that are known to be valid, and does not wait for them."""
        with self.process.lock:
            self._begin()
            self._write(b'\x1e{"quiet":true,%b}\n' % b'}\x1f{"quiet":true,'.join(requests))
            self._in_step = True

    def close(self) -> None:
        with self.process.lock:
            self.process.ended = self.process.ended or "the bandit is closed"
            self.process.stop()

    def _begin(self) -> None:
        if self.process.ended:
            raise ProcessError(self.process.ended)
        if not self._in_step:
            token = secrets.token_hex().encode()
            self._write(b'\x1e{"op":"echo","text":"%b"}\n' % token)
            self._read(b'"%b"}\n' % token)
        self._in_step = False

    def _write(self, data: bytes) -> None:
        write = self.process.input.write
        try:
            sent = write(data)
            while sent < len(data):
                sent += write(data[sent:])
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EINVAL):  # the second is Windows' word for a broken pipe
                raise
            raise self._lost() from None

    def _read(self, ending: bytes) -> bytes:
        data = b""
        while not data.endswith(ending):
            part = self.process.output.read(1 << 14)
            if not part:
                raise self._lost()
            data += part
        return data

    def _lost(self) -> BallastError:
        cause: BallastError = ProcessError("the ballast process ended")
        try:
            self.process.wait()
        except BallastError as error:
            cause = error
        self.process.ended = f"the model is lost, apart from what was saved: {cause}"
        self.process.stop()
        return ProcessError(self.process.ended) if self._answered else cause
