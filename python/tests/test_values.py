"""A value means the same by every way in: the model that any of them trains gives the same estimate to all."""

import csv
import datetime
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas
import polars
import pyarrow
import pyarrow.parquet
import pytest

import ballast
from ballast import _frames

pytestmark = pytest.mark.filterwarnings("ignore::ballast.BallastWarning")

DAY, HOUR = 86400, 3600
NEW_YEAR = 1767225600  # 2026
PARIS = datetime.timezone(datetime.timedelta(hours=1))
BINS = pandas.interval_range(0, 40, freq=10)


@dataclass(frozen=True)
class Kind:
    """Four values of a type, and the plain numbers or words that they mean."""

    values: list[Any]
    meanings: list[Any]
    is_category: bool = False
    in_arrow: bool = True

    def texts(self) -> list[str]:
        return [str(value) for value in self.values]


def each(make: Callable[[int], Any]) -> list[Any]:
    return [make(i) for i in range(4)]


KINDS = {
    "date": Kind(each(lambda i: datetime.date(2026, 1, 1 + i)), each(lambda i: NEW_YEAR + i * DAY)),
    "timestamp": Kind(each(lambda i: datetime.datetime(2026, 1, 1, i, 0, 0, 500_000)), each(lambda i: NEW_YEAR + i * HOUR + 0.5)),
    "timestamp with a zone": Kind(each(lambda i: datetime.datetime(2026, 1, 1, 1 + i, tzinfo=PARIS)), each(lambda i: NEW_YEAR + i * HOUR)),
    "time": Kind(each(lambda i: datetime.time(9 + i, 30)), each(lambda i: (9.5 + i) * HOUR)),
    "duration": Kind(each(lambda i: datetime.timedelta(days=i, hours=2)), each(lambda i: i * DAY + 2 * HOUR)),
    "month": Kind(each(lambda i: pandas.Period("2026-01") + i), [NEW_YEAR + days * DAY for days in (0, 31, 59, 90)], in_arrow=False),
    "category": Kind(list("abcd"), list("abcd"), is_category=True),
    "category of integers": Kind([10, 30, 20, 40], ["10", "30", "20", "40"], is_category=True),
    "bin": Kind(list(BINS), [str(interval) for interval in BINS], is_category=True, in_arrow=False),
}


def as_csv(path: Path, columns: dict[str, list[Any]]) -> Path:
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values())])
    return path


def as_lines(path: Path, cells: list[Any], rewards: list[float], line: Callable[[Any, float], str]) -> Path:
    path.write_text("".join(line(cell, reward) + "\n" for cell, reward in zip(cells, rewards)))
    return path


def json_line(cell: Any, reward: float) -> str:
    return json.dumps({"context": {"x": cell}, "actions": ["1"], "chosen": 0, "reward": reward})


def dsjson_line(cell: Any, reward: float) -> str:
    context = {"x": cell, "_multi": [{"_tag": "1"}]}
    return json.dumps({"_label_cost": -reward, "_label_probability": 1, "_labelIndex": 0, "a": [1], "c": context, "p": [1]})


def tables(kind: Kind, picks: list[int], folder: Path) -> dict[str, Any]:
    """Returns a log by each way in. The action "1" earns the square of the value's place."""
    values, texts, rewards = [kind.values[i] for i in picks], [kind.texts()[i] for i in picks], [float(i * i) for i in picks]
    outcomes: dict[str, list[Any]] = {"action": ["1"] * len(picks), "reward": rewards}
    frame = pandas.DataFrame({"x": pandas.Series(values, dtype="category" if kind.is_category else None), **outcomes})
    ways: dict[str, Any] = {
        "plain": as_lines(folder / "plain.jsonl", [kind.meanings[i] for i in picks], rewards, json_line),
        "csv": as_csv(folder / "log.csv", {"x": texts, **outcomes}),
        "jsonl": as_lines(folder / "log.jsonl", texts, rewards, json_line),
        "dsjson": as_lines(folder / "log.json", texts, rewards, dsjson_line),
        "pandas": frame,
        "pandas text": frame.assign(x=texts),
    }
    if not any(mark in text for text in texts for mark in " :"):
        ways["vw"] = as_lines(folder / "log.vw", texts, rewards, lambda cell, reward: f"1:{-reward}:1 | x={cell}")
    if kind is not KINDS["bin"]:  # pandas cannot write one
        frame.to_parquet(ways.setdefault("parquet of pandas", folder / "pandas.parquet"))
    if kind is not KINDS["month"]:
        ways["pandas without pyarrow"] = frame
    if kind.in_arrow:
        column = pyarrow.array(values)
        ways["arrow"] = pyarrow.table({"x": column.dictionary_encode() if kind.is_category else column, **outcomes})
        ways["polars"] = polars.DataFrame({"x": polars.Series(texts, dtype=polars.Categorical) if kind.is_category else values, **outcomes})
        pyarrow.parquet.write_table(ways["arrow"], ways.setdefault("parquet of pyarrow", folder / "arrow.parquet"))
    return ways


def by_way(way: str, call: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    with pytest.MonkeyPatch.context() as patch:
        if way == "pandas without pyarrow":
            patch.setattr(_frames, "suffix", lambda _: ".csv")
        return call(*arguments, **keywords)


@pytest.mark.parametrize("name", KINDS)
def test_a_value_means_the_same_by_every_way_in(name: str, tmp_path: Path, service: str) -> None:
    kind, picks = KINDS[name], [i * 7 % 4 for i in range(48)]
    logs = tables(kind, picks, tmp_path)
    model = ballast.train(logs["plain"])
    want = [model.estimate({"x": meaning}, ["1"])[0] for meaning in kind.meanings]
    assert want[0] < 2 and want[3] > 7

    for way, log in logs.items():
        codes = "x" if way == "csv" and name == "category of integers" else None  # CSV alone cannot say so
        with by_way(way, ballast.train, log, categorical=codes) as trained:
            assert [trained.estimate({"x": value}, ["1"])[0] for value in kind.values] == pytest.approx(want), f"trained on {way}"

    model.save(tmp_path / "model")
    for way, rows in tables(kind, [0, 1, 2, 3], tmp_path).items():
        scored = by_way(way, ballast.predict, tmp_path / "model", rows, scores=True)
        scored = scored.to_pandas() if isinstance(scored, pyarrow.Table) else scored
        got = list(scored["estimate:1"]) if "estimate:1" in scored.columns else [listed[0] for listed in scored["estimates"]]
        assert got == pytest.approx(want), f"asked by {way}"

    with ballast.Client(service, "values-" + name.replace(" ", "-")) as client:
        client.create(default_reward=0)
        client.upload_model(model)
        for values in (kind.values, kind.texts()):
            assert [model.estimate({"x": value}, ["1"])[0] for value in values] == pytest.approx(want)
            assert [(client.decide({"x": value}, ["1"], scores=True).estimates or [])[0] for value in values] == pytest.approx(want)


def test_a_list_of_actions_means_the_same_by_every_way_in(experiment: pandas.DataFrame, tmp_path: Path) -> None:
    model = ballast.train(experiment, action="offer", reward="spend")
    lists = [["none"], ["none", "ship"], ["discount", "none"], ["discount", "ship"]]
    context: dict[str, Any] = {"device": "phone", "age": 30}
    want = [model.probabilities(context, offer) for offer in lists]
    frame = pandas.DataFrame(context | {"actions": lists})
    frame.to_csv(tmp_path / "printed.csv", index=False)
    frame.to_parquet(tmp_path / "rows.parquet")
    ways = {
        "pandas": frame,
        "pandas without pyarrow": frame.assign(actions=["|".join(offer) for offer in lists]),
        "polars": polars.from_pandas(frame),
        "arrow": pyarrow.table(frame),
        "csv": tmp_path / "printed.csv",
        "parquet": tmp_path / "rows.parquet",
        "jsonl": as_lines(tmp_path / "rows.jsonl", lists, [0] * 4, lambda offer, _: json.dumps({"context": context, "actions": offer})),
    }
    for way, rows in ways.items():
        scored = by_way(way, model.predict, rows)
        scored = scored.to_pandas() if isinstance(scored, pyarrow.Table) else scored
        assert all(action in offer for action, offer in zip(scored["action"], lists)), way
        drawn = [chances[index] for chances, index in zip(want, scored["index"])]
        assert list(scored["probability"]) == pytest.approx(drawn), way
