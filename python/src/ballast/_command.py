"""Running a command on frames and models, by way of temporary files."""

import os
import pathlib
import re
import sys
import tempfile
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from . import _frames, _process
from ._errors import BallastError, BallastWarning

Path: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = Any
"""A pandas or polars frame, a path, or a list of paths."""


class Command:
    """A private folder for one call's files, which is deleted on leaving."""

    def __enter__(self) -> "Command":
        self._temporary = tempfile.TemporaryDirectory(prefix="ballast-")
        self.folder = pathlib.Path(self._temporary.name)
        return self

    def __exit__(self, *_: object) -> None:
        self._temporary.cleanup()

    def run(self, name: str, data: Data, given: Mapping[str, object], **own: object) -> tuple[bytes, str]:
        """Returns standard output and error. given are the user's flags, which may not repeat our own."""
        if repeated := sorted(given.keys() & own.keys()):
            raise BallastError(f"{name} takes no keyword {repeated[0]}: it returns its result")
        flags = {**given, **own}
        if save := getattr(flags.get("model"), "save", None):
            flags["model"] = self.folder / "model"
            save(flags["model"])
        paths = _paths(_frames.write(data, self.folder / "frame", flags) if _frames.library_of(data) else data)
        try:
            output, said = _process.run(name, paths, flags)
        except BallastError as error:
            raise type(error)(self._shorten(str(error))) from None
        return output, self._shorten(said)

    def _shorten(self, message: str) -> str:
        """Leaves out the temporary files, which the caller never named."""
        folder = f"{self.folder}{os.sep}"
        return re.sub(rf"^writing {re.escape(folder)}\S+: ", "", message).replace(folder, "")


def _paths(data: Data) -> list[str]:
    paths = data if isinstance(data, list | tuple) else [data]
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise BallastError(f"the data has type {type(data).__name__}: give a pandas or polars DataFrame, a path, or a list of paths")
    return [os.path.abspath(os.path.expanduser(path)) for path in paths]


def warn(messages: Iterable[str]) -> None:
    """Raises warnings at the user's own line."""
    level = 1
    while sys._getframe(level - 1).f_globals.get("__package__") == __package__:
        level += 1
    for message in messages:
        warnings.warn(message, BallastWarning, stacklevel=level)
