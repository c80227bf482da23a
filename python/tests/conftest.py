"""The tests run against the installed package, so that they test the wheel."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator

import numpy
import pandas
import pytest

import ballast


@pytest.fixture
def bandit() -> Iterator[ballast.Bandit]:
    with ballast.Bandit(seed=1) as made:
        yield made


@pytest.fixture
def experiment() -> pandas.DataFrame:
    """Phones spend 4 more with "ship", and desktops with "discount"."""
    random, rows = numpy.random.default_rng(1), 1500
    device, offer = random.choice(["phone", "desktop"], rows), random.choice(["discount", "none", "ship"], rows)
    suits = offer == numpy.where(device == "phone", "ship", "discount")
    columns = {"device": device, "age": random.integers(18, 80, rows), "offer": offer, "spend": 4 * suits + random.exponential(1, rows)}
    return pandas.DataFrame(columns, index=[f"c{i}" for i in range(rows)])


def is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
        with open(f"/proc/{pid}/stat") as stat:
            return stat.read().rpartition(")")[2].split()[0] != "Z"
    except (ProcessLookupError, FileNotFoundError):
        return False


def eventually(condition: Callable[[], object]) -> None:
    end = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < end, "it did not happen"
        time.sleep(0.01)


@pytest.fixture(scope="session")
def service(tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    """The address of a service that has the bandit "offers"."""
    folder = tmp_path_factory.mktemp("service")
    command = [sys.executable, "-m", "ballast", "serve", "--listen=127.0.0.1:0", f"--db={folder / 'db'}"]
    with open(folder / "log", "w") as log, subprocess.Popen(command, stdout=log, stderr=log) as process:
        try:
            eventually(lambda: "127.0.0.1:" in (folder / "log").read_text())
            url = "http://" + re.findall(r"127\.0\.0\.1:\d+", (folder / "log").read_text())[0]
            with ballast.Client(url, "offers") as offers:
                offers.create(default_reward=0, actions=["stored"])
            yield url
        finally:
            process.terminate()
