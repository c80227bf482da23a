"""Numbers cross the pipe as little-endian doubles in base64: spelling them out would cost more than deciding."""

import binascii
import functools
import struct
from collections.abc import Mapping
from itertools import compress
from typing import NamedTuple

from ._errors import BallastError
from ._values import Context, encode


class _Layout(NamedTuple):
    names: bytes
    numbers: struct.Struct
    is_number: list[bool]
    is_other: list[bool] | None


@functools.lru_cache(maxsize=64)
def _layout(names: tuple[object, ...], types: tuple[type, ...]) -> _Layout:
    is_number = [type(name) is str and (kind is int or issubclass(kind, float)) for name, kind in zip(names, types)]
    is_other = None if all(is_number) else [not packed for packed in is_number]
    return _Layout(encode(list(compress(names, is_number)), "context"), struct.Struct(f"<{sum(is_number)}d"), is_number, is_other)


def pack_context(context: Context) -> bytes:
    """Returns a request's "context": an object, or an array of the numbers' names, their values, and the other features."""
    if type(context) is dict:
        values = context.values()
        names, numbers, is_number, is_other = _layout(tuple(context), tuple(map(type, values)))
        try:
            if is_other is None:
                return b'"context":[%b,"%b",{}]' % (names, binascii.b2a_base64(numbers.pack(*values), newline=False))
            if numbers.size:
                packed = binascii.b2a_base64(numbers.pack(*compress(values, is_number)), newline=False)
                return b'"context":[%b,"%b",%b]' % (names, packed, encode(dict(compress(context.items(), is_other)), "context"))
        except struct.error:  # an integer is too large, which Ballast will say
            pass
    elif context is not None and not isinstance(context, Mapping) and not hasattr(context, "to_dict"):
        raise BallastError(f"the context has type {type(context).__name__}: give a dict of named features")
    return b'"context":' + encode(context, "context")


def unpack(text: str) -> list[float]:
    data = binascii.a2b_base64(text)
    return list(struct.unpack(f"<{len(data) // 8}d", data))
