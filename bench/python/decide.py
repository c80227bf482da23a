"""Time a decision plus an update from Python, against Vowpal Wabbit's binding.

Usage: python decide.py [ROUNDS], where both ballast and vowpalwabbit are installed.

There are 10 actions and 20 numeric features. The players take turns in short blocks, so
that they meet the same noise. Ballast's CPU time includes that of its child process.
"""

import math
import os
import random
import statistics
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

import vowpalwabbit

import ballast

ACTIONS = [f"a{i}" for i in range(10)]
BLOCK = 100


class Round(NamedTuple):
    context: dict[str, float]
    text: str
    rewards: list[float]


Player = Callable[[Round], None]


def text_of(context: dict[str, float]) -> str:
    return " ".join([f"{name}:{value}" for name, value in context.items()])


def rounds(count: int, curved: bool) -> list[Round]:
    """Each action's mean depends on one feature or, if curved, on the sign of a product of two."""
    draws, made = random.Random(1), []
    for _ in range(count):
        x = [draws.gauss(0, 1) for _ in range(20)]
        noise = draws.lognormvariate(0, 0.5)
        rewards = [(math.copysign(1, x[a % 3] * x[3 + a // 3]) if curved else x[a]) + noise for a in range(len(ACTIONS))]
        context = {f"x{i}": value for i, value in enumerate(x)}
        made.append(Round(context, text_of(context), rewards))
    return made


def ours(bandit: ballast.Bandit) -> Player:
    def play(r: Round) -> None:
        d = bandit.decide(r.context, ACTIONS)
        bandit.learn(d, r.rewards[d.index])

    return play


def vowpal(ready_made: bool) -> Player:
    """Any actions on offer, as in Ballast. It parses each round once, which is its quickest way."""
    learner, draws = vowpalwabbit.Workspace("--cb_explore_adf -q UA --quiet"), random.Random(1)
    offer = [f"|A {action}" for action in ACTIONS]

    def play(r: Round) -> None:
        examples = learner.parse(["shared |U " + (r.text if ready_made else text_of(r.context)), *offer])
        probabilities = learner.predict(examples)
        [choice] = draws.choices(range(len(offer)), probabilities)
        examples[choice + 1].set_label_string(f"0:{-r.rewards[choice]}:{probabilities[choice]}")
        learner.learn(examples)
        learner.finish_example(examples)

    return play


def vowpal_fixed() -> Player:
    """A fixed number of actions, without features."""
    learner, draws = vowpalwabbit.Workspace(f"--cb_explore {len(ACTIONS)} --quiet"), random.Random(1)

    def play(r: Round) -> None:
        text = text_of(r.context)
        probabilities = learner.predict("| " + text)
        [choice] = draws.choices(range(len(ACTIONS)), probabilities)
        learner.learn(f"{choice + 1}:{-r.rewards[choice]}:{probabilities[choice]} | {text}")

    return play


def children_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def compare(problem: list[Round]) -> None:
    bandit = ballast.Bandit(seed=1)
    players = {
        "ballast": ours(bandit),
        "vw --cb_explore_adf": vowpal(ready_made=False),
        "  with its text ready": vowpal(ready_made=True),
        "vw --cb_explore 10": vowpal_fixed(),
    }
    blocks: dict[str, list[float]] = {name: [] for name in players}
    cpu = dict.fromkeys(players, 0.0)
    for start in range(0, len(problem), BLOCK):
        block = problem[start : start + BLOCK]
        for name, play in players.items():
            began, used = time.perf_counter(), time.process_time()
            for r in block:
                play(r)
            if name == "ballast":
                bandit.slot_weights()  # its last update must not run in another's time
            blocks[name].append((time.perf_counter() - began) / len(block))
            cpu[name] += time.process_time() - used
    before = children_seconds()
    bandit.close()
    cpu["ballast"] += children_seconds() - before
    for name, seconds in blocks.items():
        figures = statistics.mean(seconds), statistics.median(seconds), cpu[name] / len(problem)
        print(f"{name:24}" + "".join(f"{1e6 * figure:14.1f}" for figure in figures))


for name, curved in ("linear", False), ("curved", True):
    print(f"{name + ', µs a round':24}{'mean':>14}{'median block':>14}{'CPU':>14}")
    compare(rounds(int(sys.argv[1]) if len(sys.argv) > 1 else 30_000, curved))
