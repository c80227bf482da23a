"""The client's calls beyond decide and reward, against a real service."""

import datetime
import json
import re
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas
import polars
import pyarrow
import pytest

import ballast
from ballast import _frames, _manage
from conftest import eventually

pytestmark = pytest.mark.filterwarnings("ignore::ballast.BallastWarning")


@pytest.fixture
def client(service: str, request: pytest.FixtureRequest) -> Iterator[ballast.Client]:
    with ballast.Client(service, re.sub(r"\W", "-", request.node.name)) as made:
        made.create(default_reward=0, reward_window=datetime.timedelta(hours=1))
        yield made


def outcomes(count: int) -> list[dict[str, Any]]:
    """The action b earns 3 and a earns 1. The contexts differ in shape."""
    contexts: list[dict[str, Any]] = [{}, {"x": 1}, {"x": "one", "tags": ["new"]}]
    return [{"context": contexts[i % 3], "actions": ["a", "b"], "chosen": i % 2, "reward": 1 + 2 * (i % 2)} for i in range(count)]


def test_a_bandit_is_made_changed_and_deleted(client: ballast.Client) -> None:
    assert client.change(frozen=True, retention="30d")["frozen"]
    with pytest.raises(ballast.Problem, match="HTTP 412"):
        client.create(default_reward=1)
    assert client.create(default_reward=1, exist_ok=True)["default_reward"] == 0
    assert not client.change(frozen=None).get("frozen")
    status = client.configure(default_reward=2)
    assert status["default_reward"] == 2 and status["name"] in [other["name"] for other in client.bandits()]
    assert client.ready() and "ballast_" in client.metrics()
    client.delete()
    with pytest.raises(ballast.Problem, match="unknown_bandit"):
        client.status()


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_outcomes_come_back_as_a_frame(client: ballast.Client, library: str, monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    monkeypatch.setattr(_manage, "_BATCH_LINES", 50)
    monkeypatch.setattr(_frames, "any_library", lambda: library)
    assert len(client.log()) == 0
    assert client.post_outcomes(pandas.DataFrame(outcomes(120)))["accepted"] == 120
    log = client.log()
    assert list(log["reward"]) == [1, 3] * 60 and len(client.log(after=int(log["sequence"][99]))) == 20
    assert len(client.log(to=datetime.date(2020, 1, 1))) == 0
    client.export(tmp_path / "log.jsonl")
    assert ballast.train(log).summary() == ballast.train(tmp_path / "log.jsonl").summary()
    with pytest.raises(ballast.Problem, match=r"line 2.*after the first 50 lines"):
        client.post_outcomes([*outcomes(51), {"actions": ["a"], "chosen": 1, "reward": 0}])


def test_a_model_goes_up_comes_down_and_is_rolled_back(client: ballast.Client, experiment: pandas.DataFrame) -> None:
    model = ballast.train(experiment, action="offer", reward="spend")
    uploaded = client.upload_model(model)["log_head"]
    client.post_outcomes(outcomes(10))
    eventually(lambda: len(client.download_model().summary()) == 5)
    client.rollback(uploaded)
    eventually(lambda: client.download_model().summary() == model.summary())


@pytest.mark.parametrize("convert", [pandas.DataFrame.copy, polars.from_pandas, pyarrow.table], ids=["pandas", "polars", "arrow"])
def test_rewards_in_batches_count_once(client: ballast.Client, convert: Any, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(_manage, "_BATCH_LINES", 2)
    d = client.decide({}, ["a"], unit=7)
    now = pandas.Timestamp.now("Asia/Tokyo")
    orders = {"id": [1, 2, 3], "unit": [7, None, 8], "decision": [None, d.id, None], "value": [10, 2.5, 1], "time": [now, None, None]}
    first, again = (client.post_rewards(convert(pandas.DataFrame(orders))) for _ in range(2))
    assert (first["accepted"], first["unknown_lines"], again["accepted"], again["duplicate"]) == (2, [3], 0, 2)
    assert client.reward(d, -1, metrics={"returned": 1}, time=now) == "accepted"
    assert client.decision(d.id)["metrics"] == {"returned": 1}


def test_changes_are_followed_and_a_unit_is_erased(client: ballast.Client) -> None:
    client.post_outcomes([outcomes(1)[0] | {"id": "first", "unit": "ann"}])
    frames = client.follow(interval=0.01)
    assert list(next(frames)["reward"]) == [1]
    client.reward("first", 4)
    assert list(next(frames)["reward"]) == [5]
    assert [line["id"] for line in client.unit("ann")["decisions"]] == ["first"] and client.erase("ann") == 1
    assert list(client.log()["erased"]) == [True] and "ann" not in list(client.log()["unit"])


CALLS = {
    "GET /v1/bandits": "bandits",
    "GET B": "status",
    "PUT B": "create",
    "PATCH B": "change",
    "DELETE B": "delete",
    "POST B/decisions": "decide",
    "GET B/decisions/{id}": "decision",
    "POST B/decisions/{id}/rewards": "reward",
    "POST B/units/{unit}/rewards": "reward_unit",
    "GET B/units/{unit}": "unit",
    "DELETE B/units/{unit}": "erase",
    "POST B/rewards": "post_rewards",
    "POST B/outcomes": "post_outcomes",
    "GET B/log": "log",
    "GET B/changes": "changes",
    "GET B/model": "download_model",
    "PUT B/model": "upload_model",
    "POST B/rollback": "rollback",
}


def test_the_client_has_a_call_for_every_route(service: str) -> None:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(service + "/openapi.json") as answer:
        paths = json.load(answer)["paths"]
    ours = {path.replace("/v1/bandits/{name}", "B"): methods for path, methods in paths.items() if path.startswith("/v1/")}
    assert {f"{method.upper()} {path}" for path, methods in ours.items() for method in methods if method != "parameters"} == set(CALLS)
    assert all(callable(getattr(ballast.Client, name)) for name in CALLS.values())
