"""Requests to internal/cli/pipe/research, which has the mathematics of the modules mdp and robust."""

import base64
import struct
from collections.abc import Iterable
from typing import Any

from ._errors import BallastError
from ._pipe import Pipe
from ._values import encode, number


class Research(Pipe):
    def __init__(self) -> None:
        super().__init__({}, "research-pipe")

    def ask(self, op: str, **members: object) -> Any:
        return self.call(encode({"op": op, **members}, op)[1:-1])


def floats(values: Iterable[float], what: str) -> list[float]:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise BallastError(f"{what} has type {type(values).__name__}: give a sequence of numbers")
    return [number(value, f"an entry of {what}") for value in values]


def pack(numbers: list[float]) -> str:
    return base64.b64encode(struct.pack(f"<{len(numbers)}d", *numbers)).decode()


def pack_rows(rows: list[list[float]], what: str) -> tuple[str, int]:
    """Returns the rows' numbers, and how many each has."""
    lengths = sorted({len(row) for row in rows})
    if len(lengths) != 1 or lengths == [0]:
        raise BallastError(f"the rows of {what} have the lengths {lengths}: they must all have one, above 0")
    return pack([value for row in rows for value in row]), lengths[0]
