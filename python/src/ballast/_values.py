"""Python's values as the JSON that Ballast reads."""

import datetime
import decimal
import json
import numbers
import sys
import uuid
from collections.abc import Iterable, Mapping, Set
from typing import Any, Protocol, TypeAlias, cast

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
        return (value if value.tzinfo else value.replace(tzinfo=datetime.timezone.utc)).timestamp()
    if isinstance(value, datetime.date):
        return datetime.datetime.combine(value, datetime.time())
    if isinstance(value, datetime.time):
        return datetime.timedelta(hours=value.hour, minutes=value.minute, seconds=value.second, microseconds=value.microsecond)
    if pandas and isinstance(value, pandas.Period):
        return value.start_time
    if pandas and isinstance(value, pandas.Interval):  # a bin of pandas.cut
        return str(value)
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
    raise TypeError(f"a value has type {type(value).__name__}: use a number, string, boolean, time, list or dict")


_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":"), default=plain).encode


def encode(value: object, what: str) -> bytes:
    try:
        return _encode(value).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise BallastError(f"{what}: {_place(value)}{error}") from None


def _place(value: object, depth: int = 0) -> str:
    """Names the key under which a value cannot be encoded."""
    if isinstance(value, Mapping) or (hasattr(value, "to_dict") and not hasattr(value, "columns")):
        for key, inner in cast(Any, value).items() if depth < 4 else ():
            try:
                _encode(inner)
            except (TypeError, ValueError, RecursionError):
                return f"{key!r}: {_place(inner, depth + 1)}"
    return ""


def moment(time: datetime.date) -> str:
    """Spells a time as RFC 3339 does. One without a zone is in UTC, as a feature is."""
    whole = time if isinstance(time, datetime.datetime) else datetime.datetime.combine(time, datetime.time())
    return (whole.astimezone(datetime.timezone.utc) if whole.tzinfo else whole.replace(tzinfo=datetime.timezone.utc)).isoformat()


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


def finite(value: float, what: str) -> float:
    if not abs(value := number(value, what)) <= MAX_MAGNITUDE:
        raise BallastError(f"{what} is {value}: it must be finite and at most {MAX_MAGNITUDE} in size")
    return value
