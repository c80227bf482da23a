"""A client of the decision service."""

import datetime
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, NamedTuple, TypeAlias, cast

from ._errors import BallastError, Unavailable
from ._http import Request, Transport, body_of, new_id, segment
from ._manage import Manager
from ._values import Action, Context, finite, id_of, listed, moment, number

# The service may have stored a request, with another action, before its answer
# was lost. Under another id, a fallback's reward cannot be credited to that action.
_FALLBACK = "fallback:"

Status: TypeAlias = Literal["accepted", "duplicate", "late", "ignored", "skipped"]


class Slot(NamedTuple):
    """One place of a slate. position is the action's among those offered."""

    action: Any
    position: int
    probability: float


@dataclass(frozen=True)
class ServedDecision:
    """The action to take. With slots, action, index and the probabilities describe the first."""

    id: str
    """What Client.reward takes."""
    action: Any
    index: int
    probability: float
    probabilities: list[float] = field(default_factory=list)
    model_version: int = 0
    estimates: list[float] | None = None
    slate: list[Slot] = field(default_factory=list)
    amount: float | None = None
    cause: Unavailable | None = None
    """Why this is a fallback."""

    @property
    def fallback(self) -> bool:
        return self.cause is not None


class Client(Manager):
    """Runs one bandit of a service, and retries without counting anything twice.

    timeout bounds each attempt, and a call's deadline the whole call, in seconds. Making a client sends nothing.
    It may be shared by threads, forked and pickled.
    """

    def __init__(self, endpoint: str, bandit: str, *, key: str | None = None, attempts: int = 4, timeout: float = 3) -> None:
        self._settings = (endpoint, bandit), {"key": key, "attempts": attempts, "timeout": timeout}
        self._transport = Transport(endpoint, (key or "").strip(), attempts, timeout)
        self._path = "/v1/bandits/" + segment(bandit, "the bandit's name")

    def decide(
        self,
        context: Context = None,
        actions: Iterable[Action] | None = None,
        *,
        fallback: str | int | None = None,
        slots: int | None = None,
        scores: bool = False,
        unit: str | int | None = None,
        id: str | None = None,
        deadline: float | None = None,
    ) -> ServedDecision:
        """Asks for an action, or for a slate of them. Without actions, the bandit's own are on offer.

        fallback is the id to return if the service is unavailable. A refusal is always an exception.
        """
        offer = None if actions is None else listed(actions)
        ids = None if offer is None else [id_of(action) for action in offer]
        request: dict[str, Any] = _request(context, unit, id, scores) | {"slots": slots}
        if offer is not None:
            request["actions"] = [_action(action) for action in offer]
        index, slate = (-1, []) if fallback is None else _fallback(fallback, ids, slots)
        try:
            return self._decide(request, ids, deadline)
        except Unavailable as cause:
            if fallback is None:
                raise
            probabilities = [float(i == index) for i in range(len(ids or []))]
            return ServedDecision(_FALLBACK + request["id"], fallback, index, 1.0, probabilities, slate=slate, cause=cause)

    def decide_amount(
        self,
        context: Context,
        low: float,
        high: float,
        step: float | None = None,
        *,
        fallback: float | None = None,
        scores: bool = False,
        unit: str | int | None = None,
        id: str | None = None,
        deadline: float | None = None,
    ) -> ServedDecision:
        """Asks for an amount. fallback is the one to return if the service is unavailable."""
        span = {"low": finite(low, "low"), "high": finite(high, "high"), "step": finite(step or 0, "step")}
        request: dict[str, Any] = _request(context, unit, id, scores) | {"range": span}
        if fallback is not None and not span["low"] <= number(fallback, "fallback") <= span["high"]:
            raise BallastError(f"the fallback {fallback} is not an amount in the range")
        try:
            return self._decide(request, None, deadline)
        except Unavailable as cause:
            if fallback is None:
                raise
            return ServedDecision(_FALLBACK + request["id"], None, -1, 1.0, amount=float(fallback), cause=cause)

    def _decide(self, request: dict[str, Any], ids: list[Any] | None, deadline: float | None) -> ServedDecision:
        return self._transport.call(
            Request("POST", self._path + "/decisions", body_of(request)), partial(_read_decision, request, ids), deadline
        )

    def reward(
        self,
        decision: ServedDecision | str,
        value: float,
        *,
        slot: int | None = None,
        variance: float | None = None,
        time: datetime.date | None = None,
        metrics: Mapping[str, float] | None = None,
        id: str | None = None,
        deadline: float | None = None,
    ) -> Status:
        """Reports what a decision, or the one with this id, earned. Give an id if you may repeat the call yourself.

        time is when it happened. metrics are further outcomes, such as the margin, which are shown and never learned.
        """
        name = decision.id if isinstance(decision, ServedDecision) else decision
        if not isinstance(name, str):
            raise BallastError(f"the decision has type {type(name).__name__}: give what a Client decided, or its id")
        body = _reward(value, slot, variance, id, time, metrics)
        if name.startswith(_FALLBACK):
            return "skipped"
        path = f"{self._path}/decisions/{segment(name, 'the decision id')}/rewards"
        return self._transport.call(Request("POST", path, body), _read_status, deadline)

    def reward_unit(
        self,
        unit: str | int,
        value: float,
        *,
        slot: int | None = None,
        variance: float | None = None,
        time: datetime.date | None = None,
        metrics: Mapping[str, float] | None = None,
        id: str | None = None,
        deadline: float | None = None,
    ) -> Status:
        """Reports what a unit's decision earned: its latest, or the one in force at time."""
        path = f"{self._path}/units/{segment(str(unit), 'the unit')}/rewards"
        return self._transport.call(Request("POST", path, _reward(value, slot, variance, id, time, metrics)), _read_status, deadline)

    def close(self) -> None:
        """Closes the idle connections. The client can still be used."""
        self._transport.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        arguments, keywords = self._settings
        return partial(type(self), **cast(dict[str, Any], keywords)), arguments


def _request(context: Context, unit: str | int | None, id: str | None, scores: bool) -> dict[str, Any]:
    if id and id.startswith(_FALLBACK):
        raise BallastError(f"the id starts with {_FALLBACK!r}, which is kept for fallbacks")
    return {"id": id or new_id(), "unit": None if unit is None else str(unit), "context": context, "scores": scores or None}


def _action(action: Action) -> dict[str, Any]:
    whole = dict(action) if isinstance(action, Mapping) else {"id": action}
    return whole if whole.get("id") is None else whole | {"id": str(whole["id"])}


def _fallback(fallback: str | int, ids: list[Any] | None, slots: int | None) -> tuple[int, list[Slot]]:
    """Returns its position and its slate, which goes on in the order of the offer."""
    if ids is None:
        if slots:
            raise BallastError("a slate cannot fall back on the bandit's own actions: give the actions")
        return -1, []
    if fallback not in ids:
        raise BallastError(f"the fallback {fallback!r} is not the id of any of the actions")
    if slots is not None and not 1 <= slots <= len(ids):
        raise BallastError(f"{slots} slots cannot be filled from {len(ids)} actions")
    index = ids.index(fallback)
    order = [index, *(i for i in range(len(ids)) if i != index)]
    return index, [Slot(ids[i], i, 1.0) for i in order[: slots or 0]]


def _reward(
    value: float, slot: int | None, variance: float | None, id: str | None, time: datetime.date | None, metrics: Mapping[str, float] | None
) -> bytes:
    reward = {"value": finite(value, "reward"), "id": id or new_id(), "slot": slot, "variance": variance, "time": time and moment(time)}
    return body_of(reward | {"metrics": metrics and {name: finite(amount, f"the metric {name}") for name, amount in metrics.items()}})


def _read_decision(request: dict[str, Any], ids: list[Any] | None, answer: Any) -> ServedDecision:
    def slot(part: Any) -> Slot:
        index = range(len(answer["probabilities"])).index(part["index"])
        return Slot(part["action"].get("id") if ids is None else ids[index], index, float(part["probability"]))

    slate = [slot(part) for part in answer.get("slate", [])]
    is_ours = answer["id"] == request["id"] or (answer["id"] and request["unit"])  # a unit may get its earlier decision
    if not is_ours or len(slate) != (request.get("slots") or 0) or (ids and len(ids) != len(answer["probabilities"])):
        raise ValueError("it answers another request")
    amount = float(answer["amount"]) if "range" in request else None
    return ServedDecision(
        answer["id"], *slot(answer), answer["probabilities"], answer["model_version"], answer.get("estimates"), slate, amount
    )


def _read_status(answer: Any) -> Status:
    if not answer["status"]:
        raise ValueError("it has no status")
    return cast(Status, answer["status"])
