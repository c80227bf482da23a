"""Starting and stopping the ballast binary."""

import csv
import io
import os
import re
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO, cast

from ._errors import BallastError, ProcessError

BINARY = str(Path(__file__).resolve().parent / "bin" / ("ballast.exe" if sys.platform == "win32" else "ballast"))

REPEATED = ("cost", "guardrail", "max_share")
"""The flags that are given once for each value. The others take a list as a row of CSV."""


class Process:
    """A child that ends when its standard input closes, and so never outlives Python, however that ends.

    Ctrl-C does not reach it: interrupting a notebook's cell must not lose a model.
    """

    def __init__(self, arguments: list[str], cores: int | None = None) -> None:
        self.lock = threading.Lock()
        self.ended = ""  # why it cannot be used
        self._errors = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (_stop closes it)
        windows_flags = 0
        if sys.platform == "win32":
            windows_flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
        try:
            self._child = subprocess.Popen(
                [BINARY, *arguments],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                env=None if cores is None else os.environ | {"GOMAXPROCS": str(cores)},
                start_new_session=True,
                creationflags=windows_flags,
            )
        except (OSError, ValueError) as error:
            self._errors.close()
            raise ProcessError(f"the ballast binary did not start: {error}") from error
        self.pid = self._child.pid
        self.input, self.output = cast(io.FileIO, self._child.stdin), cast(io.FileIO, self._child.stdout)
        self.stop = weakref.finalize(self, _stop, self._child, [self.input, self.output, self._errors])
        self.stop.atexit = False  # type: ignore[misc]  # the user's own exit handlers may still save the model
        _running.add(self)

    def wait(self) -> str:
        """Waits for the end, and returns standard error or raises what went wrong."""
        status = self._child.wait()
        self._errors.seek(0)
        said = self._errors.read().decode(errors="replace")
        if status == 0:
            return said
        if said.startswith("ballast: "):
            raise BallastError(re.sub(r"\nSee '.*'\.$", "", said.removeprefix("ballast: ").strip()))
        how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
        raise ProcessError(f"the ballast process {how}\n{said[:4000]}".strip())

    def disown(self) -> None:
        """Lets go in a forked copy of Python, where the pipes are still the parent's."""
        self.lock = threading.Lock()
        self.ended = (
            self.ended or "this bandit belongs to the process that made it: pass it to a forked one as an argument, or load it there"
        )
        self._child.returncode = 0  # so that nothing here waits for it or kills it
        self.stop()


def _stop(child: "subprocess.Popen[bytes]", files: list[IO[bytes]]) -> None:
    for file in files:
        file.close()
    try:
        child.wait(2)
    except subprocess.TimeoutExpired:
        child.kill()
        child.wait()


def _disown_all() -> None:
    for process in list(_running):
        process.disown()


_running: "weakref.WeakSet[Process]" = weakref.WeakSet()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_disown_all)


def run(command: str, paths: list[str], flags: Mapping[str, object], cores: int | None = None) -> tuple[bytes, str]:
    """Runs a command to its end, and returns its standard output and error."""
    process = Process(["--tethered", command, *arguments(flags), *paths], cores)
    try:
        return process.output.readall(), process.wait()
    finally:
        process.stop()


def arguments(flags: Mapping[str, object]) -> list[str]:
    """Turns keywords into flags: per_day=5 is --per-day=5, and class_ is --class."""
    return [f"--{name.rstrip('_').replace('_', '-')}={text}" for name, value in flags.items() for text in _texts(name, value)]


def _texts(name: str, value: object) -> list[str]:
    if isinstance(value, Mapping):
        value = [f"{key}={setting}" for key, setting in value.items()]
    if name in REPEATED and isinstance(value, list):
        return [str(element) for element in value]
    return [] if value is None else [_text(value)]


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, str) or not isinstance(value, Iterable):
        return str(value)
    row = io.StringIO()
    csv.writer(row).writerow(value)
    return row.getvalue().removesuffix("\r\n")
