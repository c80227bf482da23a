"""From a function's keywords and data to a command's flags and files."""

import inspect
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path as FilePath
from typing import Any, Protocol, TypeAlias, TypeVar

from . import _arrow, _frames, _spark
from ._errors import BallastError, BallastWarning
from ._scratch import Scratch

Path: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = Any
"""A pandas, polars or Spark frame, anything with __arrow_c_stream__, a path, or a list of paths."""
Names: TypeAlias = str | Iterable[str]
"""One name, several joined by commas, or a list."""
Amounts: TypeAlias = Mapping[Any, float]
"""A number for each of some actions, by id."""

F = TypeVar("F", bound=Callable[..., Any])


class Model(Protocol):
    """A Bandit."""

    def save(self, path: Path) -> None: ...


_READING = """
action, reward, probability: the columns of the chosen action, what it earned and its chance; by default, those of these names.
variance: the column of each reward's variance, for the policies that use one.
eligible: the column that lists the actions that each row may get; by default, "actions".
context: the columns that were known before deciding; by default, all the others.
ignore: columns to leave out of the context.
categorical: columns whose numbers are codes.
format: a file's format, if it is not detected.
skip_bad: count the bad rows and go on, where one would be an error.
"""
_POLICY = """
minimize: rewards are costs, so lower is better.
half_life: the number of events after which one counts half.
min_exploration: the least share of uniform play.
policy, param, horizon, constants, class_: another policy than the default, and its settings, such as param={"alpha": 2}.
"""


def documents(keywords: str) -> Callable[[F], F]:
    """Adds keywords that several functions share to a docstring."""

    def add(function: F) -> F:
        summary, _, own = inspect.cleandoc(function.__doc__ or "").partition("\n\n")
        function.__doc__ = f"{summary}\n\n" + (own + keywords).strip()
        return function

    return add


def reads_data(function: F) -> F:
    return documents(_READING)(function)


def takes_policy(function: F) -> F:
    return documents(_POLICY)(function)


def given(function: Callable[..., object], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the keywords that a call changed from their defaults, which are the command's own."""
    defaults = function.__kwdefaults__ or {}
    changed = {
        name: arguments[name] for name, default in defaults.items() if arguments[name] is not default and arguments[name] is not None
    }
    return {name: value if _is_single(value) else list(value) for name, value in changed.items()}


def _is_single(value: object) -> bool:
    return isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable)


def run(scratch: Scratch, command: str, data: Data, flags: Mapping[str, object], **own: object) -> tuple[bytes, str]:
    """Runs a command on this machine, and returns its standard output and error. A frame becomes the file "frame"."""
    flags = {**flags, **own}
    if save := getattr(flags.get("model"), "save", None):
        flags["model"] = scratch.folder / "model"
        save(flags["model"])
    if _frames.library_of(data):
        data = _frames.write(data, scratch.folder / "frame", flags)
    elif is_stream(data):
        _arrow.write(_arrow.batches_of(data), scratch.folder / "frame")
        data = scratch.folder / "frame"
    return scratch.run(command, _paths(data), flags)


def is_stream(data: Data) -> bool:
    return hasattr(data, "__arrow_c_stream__") and not _frames.library_of(data)


def _paths(data: Data) -> list[str]:
    paths = data if isinstance(data, list | tuple) else [data]
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise BallastError(f"the data has type {type(data).__name__}: give a pandas, polars or Spark frame, an Arrow stream, or paths")
    return [os.path.abspath(os.path.expanduser(path)) for path in paths]


def on_spark(command: str, flags: Mapping[str, Any]) -> _spark.Call:
    """Executors cannot see this machine's files, so a model travels as its bytes."""
    return _spark.Call(command, flags).but(model=bytes_of(flags["model"])) if "model" in flags else _spark.Call(command, flags)


def bytes_of(model: Model | Path) -> bytes:
    if isinstance(model, str | os.PathLike):
        return FilePath(model).read_bytes()
    with Scratch() as scratch:
        model.save(scratch.folder / "model")
        return (scratch.folder / "model").read_bytes()


def warn(messages: Iterable[str]) -> None:
    """Raises warnings at the user's own line."""
    level = 1
    while sys._getframe(level - 1).f_globals.get("__package__") == __package__:
        level += 1
    for message in messages:
        warnings.warn(message, BallastWarning, stacklevel=level)
