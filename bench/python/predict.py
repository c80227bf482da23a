"""Time the scoring of a frame, against `ballast predict` from Parquet to Parquet.

Usage: python predict.py [ROWS], where ballast, pandas, pyarrow and polars are installed.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

import numpy
import pandas
import polars

import ballast


def measure(name: str, work: Callable[[], object]) -> None:
    began, used = time.perf_counter(), sum(os.times()[:4])
    work()
    print(f"{name:16}{time.perf_counter() - began:8.2f} s{sum(os.times()[:4]) - used:8.2f} s of CPU")


draws = numpy.random.default_rng(1)
rows = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
customers = pandas.DataFrame(draws.normal(size=(rows, 20))).add_prefix("x")
log = customers[:20_000]
chosen = draws.integers(10, size=len(log))
model = ballast.train(log.assign(action=chosen, reward=log.to_numpy()[range(len(log)), chosen] + draws.lognormal(size=len(log))))
in_polars = polars.from_pandas(customers)

with tempfile.TemporaryDirectory() as folder:
    model.save(f"{folder}/model")
    customers.to_parquet(f"{folder}/customers.parquet")
    command = [ballast._process.BINARY, "predict", "--model=model", "--out=out.parquet", "customers.parquet"]
    measure("ballast predict", lambda: subprocess.run(command, cwd=folder, check=True))
    measure("pandas", lambda: model.predict(customers))
    measure("polars", lambda: model.predict(in_polars))
