"""Requests with the retries of the Go client."""

import email.utils
import http.client
import io
import json
import math
import os
import random
import secrets
import time
import urllib.parse
import weakref
from collections.abc import Callable, Mapping
from typing import IO, Any, NamedTuple, TypeVar

from ._errors import BallastError, Problem, Unavailable
from ._values import encode, finite

FIRST_BACKOFF = 0.05
MAX_BACKOFF = 2.0
MAX_RETRY_AFTER = 10.0  # the longest wait for a call with no deadline
MAX_ANSWER = 32 << 20
BULK_TIMEOUT = 600.0  # what the service allows a batch or a model

T = TypeVar("T")
_jitter = random.SystemRandom()  # the shared generator is the user's, who may have seeded it


class Request(NamedTuple):
    method: str
    path: str
    body: bytes | None = None
    headers: Mapping[str, str] | None = None
    bulk: bool = False
    """Its answer may be of any length, and is given up only if it stalls for as long as the service allows a batch."""


def segment(text: str, what: str) -> str:
    """Escapes a part of a path. That includes dots, or ".." would go up."""
    if not text:
        raise BallastError(f"{what} is empty")
    return urllib.parse.quote(text, safe="").replace(".", "%2E")


def new_id() -> str:
    """Ids that sort by time go at the end of the database's index."""
    return f"{time.time_ns() // 1000:014x}{secrets.token_hex(10)}"


def body_of(request: Mapping[str, Any], keep_none: bool = False) -> bytes:
    body = encode({key: value for key, value in request.items() if keep_none or value is not None}, "the request")
    if b"NaN" in body or b"Infinity" in body:  # JSON has neither, and NaN is a missing value
        body = encode(
            json.loads(body, parse_constant=lambda word: None if word == "NaN" else finite(float(word), "a value")), "the request"
        )
    return body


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

    def call(self, request: Request, read: Callable[[Any], T], deadline: float | None) -> T:
        """Sends a request until it is refused or read accepts its JSON. Every attempt has the same id, so none counts twice."""
        answer = io.BytesIO()
        return self._retry(request, answer, lambda: _parse(answer.getvalue(), read), deadline)

    def download(self, request: Request, file: IO[bytes]) -> None:
        """Writes the whole of an answer to a file."""
        self._retry(request, file, lambda: None, None)

    def _retry(self, request: Request, answer: IO[bytes], accept: Callable[[], T], deadline: float | None) -> T:
        end = math.inf if deadline is None else time.monotonic() + deadline
        attempt, backoff = 1, FIRST_BACKOFF
        while True:
            asked = 0.0
            try:
                self._send(request, answer, end if request.bulk else min(end, time.monotonic() + self._timeout))
                return accept()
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

    def _send(self, request: Request, answer: IO[bytes], end: float) -> None:
        if self._pid != os.getpid():  # the connections are those of the parent of a fork
            self.close()
            self._pid = os.getpid()
        try:
            return self._exchange(self._idle.pop(), request, answer, end)
        except IndexError:
            pass
        except ConnectionError:  # the service closed it while it was idle, and so probably the others too
            self.close()
        return self._exchange(self._connect(*self._address, timeout=_left(end)), request, answer, end)

    def _exchange(self, connection: http.client.HTTPConnection, request: Request, answer: IO[bytes], end: float) -> None:
        answer.seek(0)
        answer.truncate()
        try:
            if connection.sock is None:
                connection.timeout = min(_left(end), self._timeout)
                connection.connect()
            socket = connection.sock
            socket.settimeout(_left(end))
            connection.request(request.method, self._root + request.path, request.body, {**self._headers, **(request.headers or {})})
            socket.settimeout(_left(end))
            with connection.getresponse() as response:
                refusal = None if response.status in (200, 201, 204) else io.BytesIO()
                while not response.isclosed() and response.length != 0:
                    socket.settimeout(_left(end))
                    (refusal or answer).write(response.read1(1 << 20))
                    if (refusal or not request.bulk) and (refusal or answer).tell() > MAX_ANSWER:
                        raise http.client.HTTPException("the answer is too long")
                if response.length:
                    raise http.client.HTTPException("the answer is cut short")
        except BaseException:
            connection.close()
            raise
        self._idle.append(connection)
        if refusal:
            raise _problem(response, refusal.getvalue())


def _close_all(connections: list[http.client.HTTPConnection]) -> None:
    try:
        while True:
            connections.pop().close()
    except IndexError:
        pass


def _left(end: float) -> float:
    if (left := end - time.monotonic()) <= 0:
        raise TimeoutError("timed out")
    return min(left, BULK_TIMEOUT)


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
