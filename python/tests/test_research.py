import math
import pathlib
import runpy
import statistics
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy
import pandas
import pytest
from gymnasium import spaces

import ballast
from ballast.mdp import Agent
from ballast.robust import catoni_mean, huber_regression


class Toll(gymnasium.Env[Any, Any]):
    """Action 1 leaves at once for a cost of 2. Action 2 stays, for a cost of its own."""

    def __init__(self, observations: spaces.Space[Any], seen: Any, stay: float) -> None:
        self.observation_space, self.action_space = observations, spaces.Discrete(2, start=1)
        self.seen, self.stay = seen, stay

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        return self.seen, {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        return self.seen, -2.0 if action == 1 else -self.stay, action == 1, False, {}


def toll(stay: float = 1) -> Toll:
    return Toll(spaces.Tuple([spaces.Discrete(2), spaces.Discrete(2, start=5)]), (1, 6), stay)


def test_the_example_learns_the_frozen_lake(capsys: pytest.CaptureFixture[str]) -> None:
    runpy.run_path(str(pathlib.Path(__file__).parents[1] / "examples" / "frozen_lake.py"))
    last = capsys.readouterr().out.splitlines()[-1]
    assert int(last.split(": ")[1].split("%")[0]) >= 80, last  # random play crosses in under 1%


@pytest.mark.parametrize(("stay", "best"), [(1, -2), (0.25, -0.75)])
def test_costs_give_no_reason_to_end_an_episode_early_or_late(stay: float, best: float) -> None:
    with Agent(toll(stay), steps=3, least_reward=-2, seed=1) as agent:
        assert statistics.median(agent.play(600)[-100:]) == best
        values = agent.values((1, 6))
        assert max(values.pessimistic) <= best <= max(values.optimistic)


def test_features_of_your_own_and_a_saved_agent(tmp_path: pathlib.Path) -> None:
    world = Toll(spaces.Box(0, 1, (1,)), numpy.array([0.5]), 0.25)

    def features(_: Any, action: int) -> Any:
        return numpy.eye(2)[action - 1]

    with Agent(world, features, steps=3, least_reward=-2, seed=1, param={"max_value": 6}) as agent:
        agent.play(20)
        agent.save(tmp_path / "agent")
        with Agent.load(tmp_path / "agent", world, features) as copy:
            copy.act(world.seen)  # an episode that is left unfinished
            assert copy.steps == 3
            assert copy.values(world.seen) == agent.values(world.seen)
            assert statistics.median(copy.play(400)[-100:]) == -0.75


def test_catoni_mean_resists_one_wild_value() -> None:
    values = numpy.random.default_rng(1).normal(5, 1, 1000)
    clean = catoni_mean(values)
    assert clean.low < 5 < clean.high < clean.low + 0.2
    assert abs(catoni_mean([*values, 1e6]).mean - 5) < 0.5
    assert catoni_mean([1, 2, 3], deviation=1).mean == pytest.approx(2)


def test_huber_regression_resists_one_wild_value() -> None:
    random = numpy.random.default_rng(1)
    x = pandas.DataFrame(random.normal(size=(1000, 2)))
    y = 3 + 2 * x[0] - x[1] + random.normal(size=1000)
    y[0] = 1e6
    assert huber_regression(x, y) == pytest.approx([3, 2, -1], abs=0.15)
    assert huber_regression([[1], [2]], [2, 4], intercept=False) == pytest.approx([2])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Agent(gymnasium.make("Pendulum-v1")), "must be Discrete"),
        (lambda: Agent(gymnasium.make("CartPole-v1")), "give features"),
        (lambda: Agent(gymnasium.make("Blackjack-v1"), steps=5), "1408 pairs"),
        (lambda: Agent(toll()), "no time limit"),
        (lambda: Agent(toll(), steps=2).play(), "give least_reward"),
        (lambda: Agent(toll(), lambda _, action: [3, 4], steps=2).play(), "outside the unit ball"),
        (lambda: Agent(toll(), steps=2, param={"alpha": 1}), 'no parameter "alpha"'),
        (lambda: Agent(toll(), steps=2, policy="sarsa"), "unknown algorithm"),
        (lambda: catoni_mean([]), "empty"),
        (lambda: catoni_mean([1]), "give more"),
        (lambda: catoni_mean([1, math.nan]), r"values\[1\] is NaN"),
        (lambda: huber_regression([[1], [1, 2]], [1, 2]), "lengths"),
        (lambda: huber_regression([[1], [2]], [1]), "2 rows and y has 1"),
    ],
)
def test_mistakes_are_named(call: Callable[[], object], message: str) -> None:
    with pytest.raises(ballast.BallastError, match=message):
        call()
