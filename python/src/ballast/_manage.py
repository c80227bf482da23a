"""A client's calls that manage a bandit, feed it in batches and read its log."""

import datetime
import io
import itertools
import json
import os
import pathlib
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import IO, Any

from . import _arrow, _command, _frames, _spark
from ._bandit import Bandit
from ._command import Model, Path
from ._errors import BallastError, Problem
from ._http import Request, Transport, body_of, new_id, segment
from ._scratch import Scratch
from ._values import moment, plain

_BATCH_LINES, _BATCH_BYTES = 10_000, 16 << 20
_NAMES = ("id", "unit", "decision")

Moment = datetime.datetime | datetime.date | str


class Manager:
    """The part of Client that is not on the path of a live request."""

    _transport: Transport
    _path: str

    def _call(self, method: str, path: str, body: bytes | None = None, **how: Any) -> dict[str, Any]:
        return self._transport.call(Request(method, self._path + path, body, **how), dict, None)

    def create(self, *, default_reward: float | str, exist_ok: bool = False, **settings: object) -> dict[str, Any]:
        """Makes the bandit with the service's settings, and returns its status. A duration may be a timedelta.

        A bandit that exists is left as it is. That is a Problem, unless exist_ok.
        """
        try:
            return self._call("PUT", "", _settings(settings | {"default_reward": default_reward}), headers={"If-None-Match": "*"})
        except Problem as problem:
            if problem.status == 412 and exist_ok:
                return self.status()
            raise

    def configure(self, *, default_reward: float | str, **settings: object) -> dict[str, Any]:
        """Makes the bandit or replaces its settings, as PUT does, and returns its status."""
        return self._call("PUT", "", _settings(settings | {"default_reward": default_reward}))

    def change(self, **settings: object) -> dict[str, Any]:
        """Changes only the settings that it names, and returns the status. None restores a default."""
        return self._call("PATCH", "", _settings(settings))

    def status(self) -> dict[str, Any]:
        """Returns the bandit's settings and counts."""
        return self._call("GET", "")

    def bandits(self) -> list[dict[str, Any]]:
        """Returns the status of every bandit of the service."""
        return self._transport.call(Request("GET", "/v1/bandits"), lambda answer: list(answer["bandits"]), None)

    def delete(self) -> None:
        """Deletes the bandit, with its log and its model."""
        self._transport.download(Request("DELETE", self._path, bulk=True), io.BytesIO())

    def ready(self) -> bool:
        """Reports whether the service can answer now."""
        try:
            self._transport.download(Request("GET", "/readyz"), io.BytesIO())
        except BallastError:
            return False
        return True

    def metrics(self) -> str:
        """Returns the service's metrics, in Prometheus's text."""
        self._transport.download(Request("GET", "/metrics"), text := io.BytesIO())
        return text.getvalue().decode()

    def decision(self, id: str) -> dict[str, Any]:
        """Returns one decision, as a line of the log."""
        return self._call("GET", "/decisions/" + segment(id, "the decision id"))

    def unit(self, unit: str | int) -> dict[str, Any]:
        """Returns all that is stored of a unit."""
        return self._call("GET", "/units/" + segment(str(unit), "the unit"), bulk=True)

    def erase(self, unit: str | int) -> int:
        """Erases all that is stored of a unit, and returns how many decisions that was."""
        return int(self._call("DELETE", "/units/" + segment(str(unit), "the unit"), bulk=True)["erased"])

    def rollback(self, to: int | Moment) -> dict[str, Any]:
        """Makes the model what it was at a sequence of the log, or at a time. Returns the status."""
        point = moment(to) if isinstance(to, datetime.date) else to
        return self._call("POST", "/rollback", body_of({"to": point}), bulk=True)

    def upload_model(self, model: Model | Path) -> dict[str, Any]:
        """Replaces the bandit's model with a Bandit or a file. Returns the status."""
        return self._call("PUT", "/model", _command.bytes_of(model), headers={"Content-Type": "application/octet-stream"}, bulk=True)

    def download_model(self) -> Bandit:
        """Returns a copy of the bandit's model."""
        with Scratch() as scratch:
            with open(scratch.folder / "model", "wb") as file:
                self._transport.download(Request("GET", self._path + "/model", bulk=True), file)
            return Bandit.load(scratch.folder / "model")

    def post_outcomes(self, lines: Any) -> dict[str, Any]:
        """Teaches the bandit from decisions that were made elsewhere, and returns the service's counts.

        lines is a frame, an Arrow stream or dicts, with the keys of the log. Give each an id if you may repeat the call yourself.
        """
        return self._post_lines("/outcomes", ({"id": new_id()} | line for line in _records(lines)))

    def post_rewards(self, rewards: Any) -> dict[str, Any]:
        """Reports many rewards, and returns how many had each status. It is safe to send them again.

        rewards is a frame, an Arrow stream or dicts, each with a value, a decision or a unit, and perhaps an id, a time, a slot and
        metrics. The answer's lines count from 1 through all of them.
        """
        return self._post_lines("/rewards", _records(rewards))

    def _post_lines(self, path: str, lines: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
        total: dict[str, Any] = {}
        sent = 0
        for batch in _batches(map(body_of, lines)):
            try:
                answer = self._call("POST", path, b"\n".join(batch), bulk=True)
            except Problem as problem:
                if sent:
                    problem.detail += f" (counting after the first {sent} lines, which were stored)"
                raise
            for key, value in answer.items():
                total[key] = (
                    [*total.get(key, []), *(_moved(v, sent) for v in value)] if isinstance(value, list) else total.get(key, 0) + value
                )
            sent += len(batch)
        return total

    def export(self, path: Path, *, after: int | None = None, from_: Moment | None = None, to: Moment | None = None) -> None:
        """Writes the log to a file of JSON Lines, whole or not at all. The keywords are those of log."""
        target = pathlib.Path(path).absolute()
        with Scratch(str(target.parent)) as scratch:
            with open(scratch.folder / "log", "wb") as file:
                self._download("/log", file, {"after": after, "from": from_, "to": to})
            os.chmod(file.name, 0o600)  # it holds customers' data
            os.replace(file.name, target)

    def log(self, *, after: int | None = None, from_: Moment | None = None, to: Moment | None = None) -> Any:
        """Returns the finished decisions as a frame, which evaluate and train take.

        after: keep the lines past this sequence. from_, to: keep the decisions that were made from one time up to the other.
        """
        return self._frame("/log", {"after": after, "from": from_, "to": to})

    def changes(self, after: int | None = None) -> Any:
        """Returns a frame of the lines that are new or have changed since a sequence. Go on from its last sequence."""
        return self._frame("/changes", {"after": after})

    def follow(self, after: int | None = None, *, interval: float = 5) -> Iterator[Any]:
        """Yields each frame of changes as it comes, for ever, and waits so many seconds whenever there is none."""
        while True:
            if len(frame := self.changes(after)):
                after = int(frame["sequence"].max())
                yield frame
            else:
                time.sleep(interval)

    def _frame(self, path: str, query: Mapping[str, int | Moment | None]) -> Any:
        self._download(path, text := io.BytesIO(), query)
        text.seek(0)
        return _frames.from_lines([json.loads(line) for line in text])

    def _download(self, path: str, file: IO[bytes], query: Mapping[str, int | Moment | None]) -> None:
        texts = {
            key: moment(value) if isinstance(value, datetime.date) else str(value) for key, value in query.items() if value is not None
        }
        parts = "&".join(f"{key}={segment(text, key)}" for key, text in texts.items())
        self._transport.download(Request("GET", f"{self._path}{path}?{parts}", bulk=True), file)


def _settings(settings: Mapping[str, object]) -> bytes:
    def spelt(value: object) -> object:
        if isinstance(value, Mapping):
            return {key: spelt(inner) for key, inner in value.items()}
        return f"{value.total_seconds():f}s" if isinstance(value, datetime.timedelta) else value

    return body_of({name.rstrip("_"): spelt(value) for name, value in settings.items()}, keep_none=True)


def _rows(data: Any) -> Any:
    if library := _frames.library_of(data):
        return data.to_dict("records") if library == "pandas" else data.lazy().collect().iter_rows(named=True)
    if _spark.is_frame(data):
        return _spark.records(data)
    if _command.is_stream(data):
        return itertools.chain.from_iterable(batch.to_pylist() for batch in _arrow.batches_of(data))
    if isinstance(data, str | bytes | Mapping) or not isinstance(data, Iterable):
        raise BallastError(f"the lines have type {type(data).__name__}: give a frame, an Arrow stream, or dicts")
    return data


def _records(data: Any) -> Iterator[dict[str, Any]]:
    """Yields rows as lines of the service: without gaps, with names and times as text, and with whole positions."""
    for row in _rows(data):
        if not isinstance(row, Mapping):
            raise BallastError(f"a line has type {type(row).__name__}: it must be a dict")
        line = {key: _whole(value) for key, value in row.items() if not _is_gap(value)}
        line |= {key: str(line[key]) for key in _NAMES if key in line}
        if isinstance(line.get("time"), datetime.date):
            line["time"] = moment(line["time"])
        if isinstance(line.get("metrics"), Mapping):
            line["metrics"] = {name: value for name, value in line["metrics"].items() if not _is_gap(value)}
        yield line


def _is_gap(value: Any) -> bool:
    if type(value).__name__ in ("NAType", "NaTType"):
        return plain(value) is None
    return value is None or (isinstance(value, float) and value != value)


def _whole(value: Any) -> Any:
    """A frame turns the whole numbers of a column with gaps into floats."""
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value


def _batches(lines: Iterable[bytes]) -> Iterator[list[bytes]]:
    batch: list[bytes] = []
    size = 0
    for line in lines:
        if batch and (len(batch) == _BATCH_LINES or size + len(line) > _BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(line)
        size += len(line)
    if batch:
        yield batch


def _moved(entry: Any, lines: int) -> Any:
    """Counts a line's number, or an entry that has one, from the start of an earlier batch."""
    return entry + lines if isinstance(entry, int) else entry | {"line": entry["line"] + lines}
