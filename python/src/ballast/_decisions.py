"""What a Bandit decides. Each holds all that learning needs, and can be pickled."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(slots=True)
class Decision:
    """A chosen action, with the distribution that it was drawn from."""

    action: Any
    """The id as it was offered, a string or an integer; None for an action that has only features."""
    index: int
    probability: float
    probabilities: list[float]
    _outcome: bytes = field(repr=False)  # the context and the action, as members of a request


class Slate(tuple[Decision, ...]):
    """A list of different actions: a decision for each slot."""

    @property
    def actions(self) -> list[Any]:
        return [slot.action for slot in self]


@dataclass(slots=True)
class AmountDecision:
    """A chosen amount, with the probability of that very amount."""

    amount: float
    probability: float
    _outcome: bytes = field(repr=False)
