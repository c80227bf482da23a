"""Estimates of a mean that resist heavy tails, with nothing to tune."""

from collections.abc import Iterable
from contextlib import closing
from typing import Any

from ._bandit import Interval
from ._research import Research, floats, pack, pack_rows
from ._values import finite

__all__ = ["catoni_mean", "huber_regression"]


def catoni_mean(values: Iterable[float], *, deviation: float | None = None, confidence: float = 0.95) -> Interval:
    """Returns Catoni's estimate of the mean of independent values, with an interval.

    deviation: a bound on their standard deviation, with which the interval has its confidence for any distribution.
        By default it is measured, and cannot allow for a tail that the values do not show.
    """
    bound = None if deviation is None else finite(deviation, "deviation")
    with closing(Research()) as pipe:
        found = pipe.ask("mean", numbers=pack(floats(values, "values")), deviation=bound, confidence=finite(confidence, "confidence"))
    return Interval(*map(float, found["numbers"]))


def huber_regression(x: Any, y: Iterable[float], *, intercept: bool = True) -> list[float]:
    """Fits the mean of y by adaptive Huber regression, and returns a coefficient for each column of x.

    x: rows of numbers, as a list, an array or a frame. The fit resists heavy tails in y, and not wild values in x.
    intercept: puts one more coefficient first, for a constant.
    """
    rows = [[1.0] * intercept + floats(row, "a row of x") for row in (x.to_numpy() if hasattr(x, "to_numpy") else x)]
    features, columns = pack_rows(rows, "x")
    with closing(Research()) as pipe:
        found = pipe.ask("regress", features=features, columns=columns, numbers=pack(floats(y, "y")))
    return [float(coefficient) for coefficient in found["numbers"]]
