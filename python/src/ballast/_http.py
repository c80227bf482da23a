"""Posting JSON with the retries of the Go client."""

import email.utils
import http.client
import json
import math
import os
import random
import time
import urllib.parse
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

from ._errors import BallastError, Problem, Unavailable

FIRST_BACKOFF = 0.05
MAX_BACKOFF = 2.0
MAX_RETRY_AFTER = 10.0  # the longest wait for a call with no deadline
MAX_ANSWER = 32 << 20

T = TypeVar("T")
_jitter = random.SystemRandom()  # the shared generator is the user's, who may have seeded it


class Transport:
    """Connections to one service, which threads may share."""

    def __init__(self, endpoint: str, key: str, attempts: int, timeout: float) -> None:
        try:
            url = urllib.parse.urlsplit(endpoint)
            self._address = (url.hostname or "", url.port or (443 if url.scheme == "https" else 80))
            valid = url.scheme in ("http", "https") and url.hostname and not url.username and not set(endpoint) & set("?# ")
        except ValueError:
            valid = False
        if not valid:  # it is not quoted, since it may hold a password
            raise BallastError("the endpoint must be a URL with no query or password, such as http://127.0.0.1:8080")
        if not (key.isascii() and key.isprintable()):
            raise BallastError("the key holds a character that is not printable ASCII")
        if not (attempts >= 1 and 0 < timeout < math.inf):
            raise BallastError(f"attempts is {attempts} and timeout is {timeout}: both must be above 0")
        self._connect = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
        self._root, self._attempts, self._timeout = url.path.rstrip("/"), attempts, timeout
        self._headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {})
        self._idle: list[http.client.HTTPConnection] = []
        self._pid = os.getpid()
        weakref.finalize(self, _close_all, self._idle)

    def close(self) -> None:
        _close_all(self._idle)

    def post(self, path: str, body: bytes, read: Callable[[Any], T], deadline: float | None) -> T:
        """Sends body until it is refused or read accepts the answer. Every attempt has the same id, so none counts twice."""
        end = math.inf if deadline is None else time.monotonic() + deadline
        attempt, backoff = 1, FIRST_BACKOFF
        while True:
            asked = 0.0
            try:
                return _parse(self._send(path, body, min(end, time.monotonic() + self._timeout)), read)
            except Problem as problem:
                if problem.status < 500 and problem.status not in (408, 429):
                    raise
                last: Exception = problem
                asked = problem.retry_after
            except (OSError, http.client.HTTPException) as error:
                last = error
            wait = asked + _jitter.uniform(backoff / 2, backoff)
            if attempt >= self._attempts or time.monotonic() + wait >= end or (deadline is None and asked > MAX_RETRY_AFTER):
                raise Unavailable(f"the decision service is unavailable: attempt {attempt}: {last}") from last
            time.sleep(wait)
            attempt, backoff = attempt + 1, min(2 * backoff, MAX_BACKOFF)

    def _send(self, path: str, body: bytes, end: float) -> bytes:
        if self._pid != os.getpid():  # the connections are those of the parent of a fork
            self.close()
            self._pid = os.getpid()
        try:
            return self._exchange(self._idle.pop(), path, body, end)
        except IndexError:
            pass
        except ConnectionError:  # the service closed it while it was idle, and so probably the others too
            self.close()
        return self._exchange(self._connect(*self._address, timeout=_left(end)), path, body, end)

    def _exchange(self, connection: http.client.HTTPConnection, path: str, body: bytes, end: float) -> bytes:
        try:
            if connection.sock is None:
                connection.timeout = _left(end)
                connection.connect()
            socket = connection.sock
            socket.settimeout(_left(end))
            connection.request("POST", self._root + path, body, self._headers)
            socket.settimeout(_left(end))
            with connection.getresponse() as response:
                text = b""
                while not response.isclosed() and response.length != 0:
                    socket.settimeout(_left(end))
                    if len(text := text + response.read1(1 << 20)) > MAX_ANSWER:
                        raise http.client.HTTPException("the answer is too long")
        except BaseException:
            connection.close()
            raise
        self._idle.append(connection)
        if response.status != 200:
            raise _problem(response, text)
        return text


def _close_all(connections: list[http.client.HTTPConnection]) -> None:
    try:
        while True:
            connections.pop().close()
    except IndexError:
        pass


def _left(end: float) -> float:
    if (left := end - time.monotonic()) <= 0:
        raise TimeoutError("timed out")
    return left


def _parse(text: bytes, read: Callable[[Any], T]) -> T:
    try:
        return read(json.loads(text))
    except (ValueError, LookupError, TypeError, AttributeError):
        raise http.client.HTTPException(f"the answer is not Ballast's: {text[:200]!r}") from None


def _problem(response: http.client.HTTPResponse, text: bytes) -> Problem:
    try:
        code, detail = _parse(text, lambda document: (document["code"], document["detail"]))
    except http.client.HTTPException as error:
        code, detail = "", str(error)
    return Problem(response.status, code, detail, _retry_after(response.getheader("Retry-After", "")))


def _retry_after(header: str) -> float:
    """Reads a number of seconds, or a date."""
    if date := email.utils.parsedate_tz(header):
        return max(0.0, email.utils.mktime_tz(date) - time.time())
    return float(header) if header.isdecimal() else 0.0
