"""VARA, for episodes with heavy-tailed rewards, on any Gymnasium environment with discrete actions.

agent = ballast.mdp.Agent(gymnasium.make("FrozenLake-v1", is_slippery=False), steps=8)
totals = agent.play(1000)
"""

import math
import operator
import os
import secrets
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

from ._command import Path
from ._errors import BallastError
from ._research import Research, floats, pack_rows
from ._values import finite

__all__ = ["Agent", "Features", "Values"]

Features: TypeAlias = Callable[[Any, int], Iterable[float]]
"""From an observation and an action to a vector of length at most 1."""

_MAX_DIMENSION = 256


class Values(NamedTuple):
    """The most and the least that each action is thought to earn in the rest of an episode."""

    optimistic: list[float]
    pessimistic: list[float]


class Agent:
    """Learns to act in one environment. It lives in a child process, as a Bandit does, but threads may not share it."""

    steps: int

    def __init__(
        self,
        environment: Any,
        features: Features | None = None,
        *,
        steps: int | None = None,
        least_reward: float | None = None,
        seed: int | None = None,
        policy: str = "vara",
        param: Mapping[str, float] | None = None,
    ) -> None:
        """Starts an agent that knows nothing.

        features: the mean reward and the next state's distribution should be linear in them. By default each pair
            of a state and an action has a feature of its own.
        steps: the most in an episode; by default the environment's time limit. Each is learned apart, so keep them few.
        least_reward: a bound below the mean reward of any step. It is needed once a reward is negative.
        seed: makes the agent's draws repeatable, and the environment's from the first episode of play.
        policy, param: as --policy and --param of `ballast simulate`.
        """
        self._bind(environment, features, seed)
        steps = getattr(getattr(environment, "spec", None), "max_episode_steps", None) if steps is None else steps
        if steps is None:
            raise BallastError("the environment has no time limit: give steps, the most in an episode")
        self._bounded = least_reward is not None
        options = {
            "policy": policy,
            "seed": secrets.randbits(64) if seed is None else seed,
            "steps": operator.index(steps),
            "dimension": self._offer(environment.observation_space.sample())["columns"],
            "least": min(0.0, finite(least_reward or 0, "least_reward")),
            "params": {name.replace("_", "-"): finite(value, name) for name, value in (param or {}).items()},
        }
        self._pipe = Research()
        self.steps = self._pipe.ask("start", agent=options)["steps"]

    def _bind(self, environment: Any, features: Features | None, seed: int | None) -> None:
        if type(environment.action_space).__name__ != "Discrete":
            raise BallastError(f"the action space is {environment.action_space}: it must be Discrete")
        self._environment, self._seed = environment, seed
        self._actions = _members(environment.action_space)
        self._features = features or _one_hot(environment.observation_space, self._actions)

    @classmethod
    def load(cls, path: Path, environment: Any, features: Features | None = None) -> "Agent":
        """Opens a saved agent, for the environment and the features that it was made with."""
        agent = cls.__new__(cls)
        agent._bind(environment, features, None)
        agent._pipe = Research()
        found = agent._pipe.ask("load", text=os.path.abspath(path))
        agent.steps, agent._bounded = found["steps"], True
        return agent

    def save(self, path: Path) -> None:
        """Writes the agent whole or not at all."""
        self._pipe.ask("save", text=os.path.abspath(path))

    def play(self, episodes: int = 1) -> list[float]:
        """Plays and learns, and returns each episode's total reward. An episode that was left unfinished is forgotten."""
        self._pipe.ask("abandon")
        totals = []
        for _ in range(episodes):
            observation, _ = self._environment.reset(seed=self._seed)
            self._seed, total, over = None, 0.0, False
            while not over:
                observation, reward, terminated, truncated, _ = self._environment.step(self.act(observation))
                over = self.learn(reward, terminated or truncated)
                total += float(reward)
            totals.append(total)
        return totals

    def act(self, observation: Any) -> int:
        """Returns the action to take, in a loop of your own. Call learn next."""
        return self._actions[int(self._pipe.ask("act", **self._offer(observation))["action"])]

    def learn(self, reward: float, done: bool = False) -> bool:
        """Takes in the last action's reward. Returns whether the episode is over, by done or for lack of steps."""
        reward = finite(reward, "reward")
        if reward < 0 and not self._bounded:
            raise BallastError(f"a reward is {reward}: give least_reward, a bound below any step's mean reward, or 0 if none is negative")
        return bool(self._pipe.ask("learn", reward=reward, done=bool(done)).get("done"))

    def values(self, observation: Any, step: int = 0) -> Values:
        """Returns the actions' values in a state, at a step counted from 0."""
        both = floats(self._pipe.ask("values", step=step, **self._offer(observation))["numbers"], "values")
        return Values(both[: len(self._actions)], both[len(self._actions) :])

    def _offer(self, observation: Any) -> dict[str, object]:
        numbers, columns = pack_rows([floats(self._features(observation, action), "the features") for action in self._actions], "features")
        return {"numbers": numbers, "columns": columns}

    def close(self) -> None:
        """Ends the process. What was not saved is lost, and the environment stays open."""
        self._pipe.close()

    def __enter__(self) -> "Agent":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _members(space: Any) -> range:
    return range(int(space.start), int(space.start + space.n))


def _one_hot(space: Any, actions: range) -> Features:
    kind = type(space).__name__
    parts = list(space) if kind in ("Tuple", "MultiDiscrete") else [space]
    if any(type(part).__name__ != "Discrete" for part in parts):
        raise BallastError(f"the observation space is {space}, whose states cannot be listed: give features")
    axes = [*map(_members, parts), actions]
    size = math.prod(map(len, axes))
    if size > _MAX_DIMENSION:
        raise BallastError(f"{size} pairs of a state and an action are more than the limit of {_MAX_DIMENSION}: give features")

    def features(observation: Any, action: int) -> list[float]:
        place = 0
        for axis, value in zip(axes, [observation, action] if kind == "Discrete" else [*observation, action]):
            if int(value) not in axis:
                raise BallastError(f"the observation {observation} is not in {space}")
            place = place * len(axis) + axis.index(int(value))
        vector = [0.0] * size
        vector[place] = 1.0
        return vector

    return features
