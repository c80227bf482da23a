"""Play Vowpal Wabbit on a slate's or an amount's problem, and print its choices.

Standard input is JSON: the problem, and the settings to try. Standard output is
JSON: for each setting and round, the positions of the chosen actions.
"""

import json
import sys
from collections.abc import Callable, Iterator

import numpy
import vowpalwabbit

problem = json.load(sys.stdin)


def line(features: dict[str, str | float]) -> str:
    return " ".join(f"{name}={value}" if isinstance(value, str) else f"{name}:{value:.5g}" for name, value in features.items())


def contexts() -> list[str]:
    """Each round's features, with numbers standardised over the whole problem."""
    rows = [dict(context) for context in problem["contexts"]]
    for name, value in list(rows[0].items()):
        if not isinstance(value, str):
            column = numpy.array([row[name] for row in rows])
            for row, standard in zip(rows, (column - column.mean()) / column.std()):
                row[name] = standard
    return [line(row) for row in rows]


def cost_function(scaling: str) -> Callable[[float], float]:
    """From a reward to a cost, by the statistics of the whole problem."""
    rewards = numpy.array(problem["rewards"])
    low, high = numpy.quantile(rewards, [0.01, 0.99]) if "winsorised" in scaling else (-numpy.inf, numpy.inf)
    kept = rewards.clip(low, high)
    centre, spread = kept.mean() if "centred" in scaling else 0, kept.std()
    return lambda reward: (centre - min(max(reward, low), high)) / spread


def play_slates(flags: str, cost: Callable[[float], float]) -> Iterator[list[int]]:
    learner = vowpalwabbit.Workspace("--ccb_explore_adf -q UA --quiet " + flags)
    actions = [f"ccb action |A {action['id']} {line(action.get('features', {}))}" for action in problem["actions"]]
    for context, rewards, seen in zip(shared, problem["rewards"], problem["seen"]):
        slate = ["ccb shared |U constant " + context, *actions]
        choices = [slot[0] for slot in learner.predict(slate + [f"ccb slot |S {k}" for k in range(len(seen))])]
        earned = [rewards[action] * looked for (action, _), looked in zip(choices, seen)]
        if problem["whole"]:
            earned = [sum(earned)] * len(seen)
        learner.learn(slate + [f"ccb slot {a}:{cost(r)}:{p} |S {k}" for k, ((a, p), r) in enumerate(zip(choices, earned))])
        yield [action for action, _ in choices]


def play_amounts(flags: str, cost: Callable[[float], float]) -> Iterator[list[int]]:
    learner = vowpalwabbit.Workspace("--min_value 0 --max_value 1 --quiet " + flags)
    for context, rewards in zip(shared, problem["rewards"]):
        amount, density = learner.predict("ca |U " + context)
        step = min(max(round(amount * (len(rewards) - 1)), 0), len(rewards) - 1)
        learner.learn(f"ca {amount}:{cost(rewards[step])}:{density} |U {context}")
        yield [step]


shared = contexts()
play = play_slates if problem["seen"] else play_amounts
costs = {scaling: cost_function(scaling) for scaling in {s["scaling"] for s in problem["settings"]}}
json.dump([list(play(s["flags"], costs[s["scaling"]])) for s in problem["settings"]], sys.stdout)
