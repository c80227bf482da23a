"""Play LightGBM on the rounds of standard input, and print each choice.

Usage: python boost.py LEAVES WINDOW
The rounds are as for play.py. The trees are fitted anew, on the last WINDOW
rounds or all if that is 0, whenever their data have grown by a tenth. SquareCB
turns their estimates into probabilities.
"""

import sys

import lightgbm
import numpy as np

leaves, window = int(sys.argv[1]), int(sys.argv[2])
columns = {"id": 0}
ids: dict[str, int] = {}


def cells(line: str) -> dict[int, float]:
    """Return the columns and values of one line of an example."""
    space, *words = line.removeprefix("shared ").split()
    found: dict[int, float] = {}
    for word in words:
        name, colon, value = word.rpartition(":")
        if colon:
            found[columns.setdefault(space + name, len(columns))] = float(value)
        elif space == "|A":
            found[0] = ids.setdefault(word, len(ids))
    return found


rounds = [row.split("\t") for row in sys.stdin]
known = {line: cells(line) for row in rounds for line in row[:-1]}
places = {line: i for i, line in enumerate(known)}
table = np.zeros((len(known), len(columns)), np.float32)
for i, values in enumerate(known.values()):
    table[i, list(values)] = list(values.values())
contexts = np.array([places[row[0]] for row in rounds])
offers = np.array([[places[line] for line in row[1:-1]] for row in rounds])
rewards = -np.array([row[-1].split() for row in rounds], float)

total, count = offers.shape
draws, choices, now = np.random.default_rng(1), np.zeros(total, int), 0
settings = {"num_leaves": leaves, "learning_rate": 0.2, "min_data_in_leaf": 200 // leaves, "num_threads": 1, "verbose": -1}
while now < total:
    past = np.arange(max(now - window, 0) if window else 0, now)
    block = np.arange(now, min(now + max(len(past) // 10, 50), total))
    weights = np.ones((len(block), count))
    if now:
        played = table[contexts[past]] + table[offers[past, choices[past]]]
        model = lightgbm.train(settings, lightgbm.Dataset(played, rewards[past, choices[past]], categorical_feature=[0]), 40)
        offered = table[contexts[block], None] + table[offers[block]]
        means = np.reshape(model.predict(offered.reshape(-1, len(columns)), num_threads=1), weights.shape)
        gaps = means.max(axis=1, keepdims=True) - means
        weights = 1 / (count + 5 * np.sqrt(count * len(past)) * gaps)
        best = gaps == 0
        weights += best * (1 - weights.sum(axis=1, keepdims=True)) / best.sum(axis=1, keepdims=True)
    choices[block] = np.argmax(np.log(weights) + draws.gumbel(size=weights.shape), axis=1)
    now += len(block)
print(*choices)
