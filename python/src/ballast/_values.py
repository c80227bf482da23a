"""Python's values as the JSON that Ballast reads."""

import datetime
import decimal
import json
import numbers
import sys
import uuid
from collections.abc import Iterable, Mapping, Set
from typing import Any, Protocol, TypeAlias

from ._errors import BallastError


class Row(Protocol):
    """A row of a pandas frame."""

    def to_dict(self) -> Mapping[Any, Any]: ...


Context: TypeAlias = Mapping[str, Any] | Row | None
Action: TypeAlias = str | int | Mapping[str, Any]

MAX_MAGNITUDE = 1e100


def plain(value: Any) -> object:
    """Converts what JSON has no type for, as Ballast reads it from a frame."""
    if (pandas := sys.modules.get("pandas")) and (value is pandas.NA or value is pandas.NaT):
        return None
    if isinstance(value, datetime.datetime):
        return value.replace(tzinfo=value.tzinfo or datetime.timezone.utc).timestamp()
    if isinstance(value, datetime.date):
        return datetime.datetime.combine(value, datetime.time())
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, uuid.UUID):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Set):
        return list(value)
    if hasattr(value, "columns"):
        raise TypeError("a frame is not a value: give one of its rows, or call predict")
    if hasattr(value, "to_dict"):
        return value.to_dict()
    if hasattr(value, "tolist"):  # NumPy's arrays and scalars
        if value.dtype.kind in "mM":  # nanoseconds would become bare integers
            value = value.astype(f"{value.dtype.kind}8[us]")
        return value.tolist()
    if isinstance(value, decimal.Decimal | numbers.Real):
        return float(value)
    raise TypeError(f"a value has type {type(value).__name__}: use a number, string, boolean, list or dict")


_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":"), default=plain).encode


def encode(value: object, what: str) -> bytes:
    try:
        return _encode(value).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise BallastError(f"{what}: {error}") from None


def listed(actions: Iterable[Action]) -> list[Action]:
    if type(actions) is list:
        return actions
    if isinstance(actions, str | bytes | Mapping) or not isinstance(actions, Iterable):
        raise BallastError(f"actions has type {type(actions).__name__}: give a list of ids, or of dicts with an id and features")
    return list(actions)


def id_of(action: Action) -> Any:
    return action.get("id") if isinstance(action, Mapping) else action


def number(value: Any, what: str) -> float:
    try:
        if not isinstance(value, str | bytes):
            return float(value)
    except (TypeError, ValueError, OverflowError):
        pass
    raise BallastError(f"{what} is {value!r:.60}: it must be a number")
