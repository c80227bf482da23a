"""A live model, and the commands that make and use one."""

import math
import os
import secrets
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from . import _frames, _scoring
from ._command import Path, bytes_of, given, takes_policy
from ._decisions import AmountDecision, Decision, Slate
from ._errors import BallastError
from ._packing import pack_context, unpack
from ._pipe import Pipe
from ._scratch import Scratch
from ._values import MAX_MAGNITUDE, Action, Context, encode, id_of, listed, number


class Interval(NamedTuple):
    """An estimated mean reward, with a 95% interval whose ends are infinite until they can be known."""

    mean: float
    low: float
    high: float


class Bandit:
    """A policy that decides and learns, aiming at the best mean reward.

    The model lives in a child process, which ends on close(), when the bandit is collected, and with Python.
    Threads may share a bandit.
    """

    policy: str
    minimize: bool
    trained_rows: int | None = None
    """How many rows train learned from, if it made the bandit."""

    @takes_policy
    def __init__(
        self,
        *,
        seed: int | None = None,
        costs: Mapping[str, float] | None = None,
        limits: Mapping[str, Mapping[str, float | str]] | None = None,
        minimize: bool = False,
        half_life: float | None = None,
        min_exploration: float | None = None,
        policy: str | None = None,
        param: Mapping[str, float] | None = None,
        horizon: int | None = None,
        constants: str | None = None,
        class_: str | None = None,
    ) -> None:
        """Starts a bandit that knows nothing.

        seed: makes the draws repeatable.
        costs, limits: see set_costs and set_limits.
        """
        flags = given(Bandit.__init__, locals()) | {"costs": None, "limits": None}
        self._start({"seed": secrets.randbits(64)} | flags)
        if costs:
            self.set_costs(costs)
        if limits:
            self.set_limits(limits)

    def _start(self, flags: dict[str, object]) -> None:
        self._pipe = Pipe(flags)
        described = self._pipe.call(b'"op":"describe"')
        self.policy, self.minimize = described["policy"], described["minimize"]
        self._roles = _frames.Roles()

    @classmethod
    def load(cls, path: Path) -> "Bandit":
        """Opens a model that any part of Ballast saved. Like any copy, it draws afresh until it is reseeded."""
        bandit = cls.__new__(cls)
        bandit._start({"model": os.path.abspath(path)})
        return bandit

    def save(self, path: Path) -> None:
        """Writes the model whole or not at all."""
        self._pipe.call(b'"op":"save","text":' + encode(os.path.abspath(path), "path"))

    def decide(self, context: Context, actions: Iterable[Action]) -> Decision:
        """Draws an action. Each is an id, or a dict with an "id", "features" or both."""
        offer, known = listed(actions), pack_context(context)
        return _decision(self._pipe.call(b'"op":"decide",%b,"actions":%b' % (known, encode(offer, "actions"))), known, offer)

    def decide_slate(self, context: Context, actions: Iterable[Action], slots: int) -> Slate:
        """Draws a different action for each slot. Learn each slot's own reward, or the whole slate's."""
        offer, known = listed(actions), pack_context(context)
        choices = self._pipe.call(
            b'"op":"decide_slate",%b,"actions":%b,"slots":%b' % (known, encode(offer, "actions"), encode(slots, "slots"))
        )
        return Slate(_decision(choice, b'%b,"slot":%d' % (known, slot), offer) for slot, choice in enumerate(choices))

    def decide_amount(self, context: Context, low: float, high: float, step: float | None = None) -> AmountDecision:
        """Draws one of low, low + step and so on up to high. Without a step there are 100."""
        known = pack_context(context)
        d = self._pipe.call(b'"op":"decide_amount",' + known + _numbers(low=low, high=high, step=0 if step is None else step))
        return AmountDecision(float(d["amount"]), float(d["probability"]), b'%b,"action":%b' % (known, encode(d["action"], "action")))

    def learn(
        self, decision: Decision | AmountDecision | Slate, reward: float, *, weight: float | None = None, variance: float | None = None
    ) -> None:
        """Takes in what a decision earned, at any later time and in any order.

        weight is how many events it stands for. variance is the reward's, for the policies that use one.
        """
        reward = reward if type(reward) is float else number(reward, "reward")
        outcomes = _outcomes(decision)
        # The context and the action passed when they were decided on, so nothing is left to refuse.
        if abs(reward) <= MAX_MAGNITUDE and weight is None and variance is None and self.policy == "default":
            self._pipe.send([b'"op":"learn",%b,"reward":%a' % (outcome, reward) for outcome in outcomes])
            return
        self._learn(outcomes, reward, weight, variance)

    def learn_from(
        self, context: Context, action: Action, reward: float, *, weight: float | None = None, variance: float | None = None
    ) -> None:
        """Takes in what an action earned that was chosen elsewhere."""
        self._learn([b'%b,"action":%b' % (pack_context(context), encode(action, "action"))], reward, weight, variance)

    def _learn(self, outcomes: list[bytes], reward: float, weight: float | None, variance: float | None) -> None:
        if weight == 0:
            raise BallastError("weight is 0: it must be above 0, so leave the outcome out")
        stated = {name: value for name, value in (("weight", weight), ("variance", variance)) if value is not None}
        self._pipe.call(*(b'"op":"learn",' + outcome + _numbers(reward=reward, **stated) for outcome in outcomes))

    def revise(self, decision: Decision | AmountDecision | Slate, learned: float, reward: float, *, weight: float = 1) -> None:
        """Corrects the reward that was learned for a decision, as after a refund."""
        numbers = _numbers(reward=learned, revised=reward, weight=weight)
        self._pipe.call(*(b'"op":"revise",' + outcome + numbers for outcome in _outcomes(decision)))

    def probabilities(self, context: Context, actions: Iterable[Action]) -> list[float]:
        """Returns the distribution that decide would draw from now."""
        return [float(p) for p in self._ask(b"probabilities", context, actions)]

    def estimate(self, context: Context, actions: Iterable[Action]) -> list[float]:
        """Returns each action's estimated mean reward."""
        return [interval.mean for interval in self.intervals(context, actions)]

    def intervals(self, context: Context, actions: Iterable[Action]) -> list[Interval]:
        """Returns each action's estimated mean reward, and how sure that is."""
        unknown = (math.nan, -math.inf, math.inf)
        rows = self._ask(b"scores", context, actions)
        return [Interval(*(default if value is None else float(value) for value, default in zip(row, unknown))) for row in rows]

    def _ask(self, operation: bytes, context: Context, actions: Iterable[Action]) -> Any:
        return self._pipe.call(b'"op":"%b",%b,"actions":%b' % (operation, pack_context(context), encode(listed(actions), "actions")))

    def summary(self) -> list[dict[str, Any]]:
        """Describes what each named action has earned: its id, count, mean, low, high and tail_share."""
        return self._pipe.call(b'"op":"summary"') or []

    def slot_weights(self) -> list[float]:
        """Returns what an action earns in each slot, as a share of what it would in the best."""
        return [float(weight) for weight in self._pipe.call(b'"op":"slot_weights"') or []]

    def set_costs(self, costs: Mapping[str, float]) -> None:
        """Says what each action costs, in the reward's unit. Choices are net of it; rewards and estimates are not."""
        self._pipe.call(b'"op":"set_costs","costs":' + encode(costs, "costs"))

    def set_limits(self, limits: Mapping[str, Mapping[str, float | str]]) -> None:
        """Replaces the limits. Each is {"share": 0.2}, {"count": 1000} or {"count": 1000, "per": "1d"}.

        A share, or a count for each period, goes to the contexts that gain most. A decision for which too few actions
        are left raises NothingLeft.
        """
        self._pipe.call(b'"op":"set_limits","limits":' + encode(limits, "limits"))

    def costs(self) -> dict[str, float]:
        """Returns the costs in force."""
        return self._pipe.call(b'"op":"costs"') or {}

    def limits(self) -> dict[str, dict[str, float | str]]:
        """Returns the limits in force."""
        return self._pipe.call(b'"op":"limits"') or {}

    def left(self) -> dict[str, int]:
        """Returns how many more times each action with a count may be given, in its current period."""
        return self._pipe.call(b'"op":"left"') or {}

    def reseed(self, seed: int) -> None:
        """Makes the draws repeatable from now on."""
        self._pipe.call(b'"op":"reseed","seed":' + encode(seed, "seed"))

    predict = _scoring.predict

    def close(self) -> None:
        """Ends the process. What was not saved is lost."""
        self._pipe.close()

    def __enter__(self) -> "Bandit":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_pipe"} | {"model": bytes_of(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        with Scratch() as scratch:
            (scratch.folder / "model").write_bytes(state["model"])
            self._start({"model": scratch.folder / "model"})
        vars(self).update({name: value for name, value in state.items() if name != "model"})

    def __repr__(self) -> str:
        return f"Bandit(policy={self.policy!r}, minimize={self.minimize})"


def _numbers(**values: float) -> bytes:
    return b"".join(b',"%b":%b' % (name.encode(), encode(number(value, name), name)) for name, value in values.items())


def _decision(choice: dict[str, Any], context: bytes, offer: list[Action]) -> Decision:
    index, probabilities = choice["index"], unpack(choice["probabilities"])
    action = offer[index]
    outcome = b'%b,"action":%b' % (context, encode(action, "action"))
    return Decision(action if type(action) is str else id_of(action), index, probabilities[index], probabilities, outcome)


def _outcomes(decision: Decision | AmountDecision | Slate) -> list[bytes]:
    if isinstance(decision, (Decision, AmountDecision)):
        return [decision._outcome]
    if isinstance(decision, Slate):
        return [slot._outcome for slot in decision]
    raise BallastError(f"the decision has type {type(decision).__name__}: give what a Bandit decided, or call learn_from")
