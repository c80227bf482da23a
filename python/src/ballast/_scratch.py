"""A private folder for the files of one command."""

import os
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

from . import _process
from ._errors import BallastError


class Scratch:
    """The folder is deleted on leaving."""

    def __init__(self, parent: str | None = None) -> None:
        self._parent = parent

    def __enter__(self) -> "Scratch":
        self._temporary = tempfile.TemporaryDirectory(prefix="ballast-", dir=self._parent)
        self.folder = Path(self._temporary.name).absolute()
        return self

    def __exit__(self, *_: object) -> None:
        self._temporary.cleanup()

    def run(self, command: str, paths: list[str], flags: Mapping[str, object], cores: int | None = None) -> tuple[bytes, str]:
        """Returns a command's standard output and error."""
        try:
            output, said = _process.run(command, paths, flags, cores)
        except BallastError as error:
            raise type(error)(self._shorten(str(error))) from None
        return output, self._shorten(said)

    def _shorten(self, message: str) -> str:
        """Leaves out the temporary files, which the caller never named."""
        folder = f"{self.folder}{os.sep}"
        return re.sub(rf"^writing {re.escape(folder)}\S+: ", "", message).replace(folder, "")
