"""Fit LightGBM to each arm of the experiment on standard input, and print the others' lifts."""

import json
import sys

import lightgbm
import numpy as np


def main() -> None:
    settings = {"verbose": -1, "num_threads": 1, **json.loads(sys.argv[1])}
    experiment = json.load(sys.stdin)
    names = sorted({name for trial in experiment["trials"] for name in trial["context"]})

    def table(rows: list[dict[str, dict[str, float]]]) -> np.ndarray:
        return np.array([[row["context"].get(name, np.nan) for name in names] for row in rows])

    others, means = table(experiment["others"]), []
    for coupon in (0, 1):
        arm = [trial for trial in experiment["trials"] if trial["coupon"] == coupon]
        rewards = np.array([trial["reward"] for trial in arm])
        if settings.get("objective") == "tweedie":
            rewards = rewards.clip(min=0)
        means.append(lightgbm.train(settings, lightgbm.Dataset(table(arm), rewards), 100).predict(others))
    json.dump((means[1] - means[0]).tolist(), sys.stdout)


main()
