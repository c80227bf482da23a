"""The package on a real Spark, whose two executors are processes of their own on loopback."""

import os
import re
import signal
import sys
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy
import pandas
import pytest

import ballast
from ballast import _spark
from conftest import eventually

pyspark = pytest.importorskip("pyspark")
pytestmark = pytest.mark.filterwarnings("ignore")  # PySpark leaves sockets to the collector

ROWS, PARTS = 24_000, 4
ROLES: dict[str, Any] = {"action": "offer", "reward": "spend"}


@pytest.fixture(scope="module")
def spark(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Any]:
    folder, lean = tmp_path_factory.mktemp("spark"), "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    settings = {
        "spark.master": "local-cluster[2,1,1024]",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraJavaOptions": lean,
        "spark.executor.extraJavaOptions": lean,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": PARTS,
        "spark.sql.adaptive.coalescePartitions.enabled": "false",
        "spark.sql.files.minPartitionNum": PARTS,
        "spark.sql.warehouse.dir": folder / "warehouse",
        "spark.local.dir": folder,
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_SCALA_VERSION": "2.13", "PYSPARK_PYTHON": sys.executable}.items():
            patch.setenv(name, value)
        patch.setenv("SPARK_HOME", str(Path(pyspark.__file__).parent))
        with pyspark.sql.SparkSession.builder.config(map={name: str(value) for name, value in settings.items()}).getOrCreate() as session:
            yield session


@pytest.fixture(scope="module")
def table() -> pandas.DataFrame:
    """Each customer comes three times. A coupon adds 6 on phones and takes 2 elsewhere, and doubles the returns."""
    random, customer = numpy.random.default_rng(1), numpy.arange(ROWS) % (ROWS // 3)

    def per_customer(values: Any) -> Any:
        return values[customer]

    device, offer = (per_customer(random.choice(levels, ROWS // 3)) for levels in (["phone", "desktop"], ["coupon", "none"]))
    usual, is_coupon = per_customer(random.exponential(10, ROWS // 3)), offer == "coupon"
    columns = {
        "customer": customer,
        "device": device,
        "age": random.uniform(18, 80, ROWS),
        "joined": (numpy.datetime64("2025-01-01") + random.integers(0, 365, ROWS)).tolist(),
        "offer": offer,
        "spend": usual + is_coupon * numpy.where(device == "phone", 6, -2) + random.exponential(3, ROWS),
        "returned": (random.random(ROWS) < 0.05 * (1 + is_coupon)).astype(int),
    }
    return pandas.DataFrame(columns)


@pytest.fixture(scope="module")
def frame(spark: Any, table: pandas.DataFrame, tmp_path_factory: pytest.TempPathFactory) -> Any:
    folder, size = tmp_path_factory.mktemp("table"), ROWS // PARTS
    for part in range(PARTS):
        table[part * size :][:size].to_parquet(folder / f"{part}.parquet", index=False)
    read = spark.read.parquet(str(folder))
    assert read.rdd.getNumPartitions() == PARTS
    return read


@pytest.fixture(scope="module")
def model(table: pandas.DataFrame) -> ballast.Bandit:
    return ballast.train(table, **ROLES, ignore=["customer", "returned"])


def in_order(decisions: Any) -> pandas.DataFrame:
    rows: pandas.DataFrame = decisions if isinstance(decisions, pandas.DataFrame) else decisions.toPandas()
    return rows.sort_values("age").reset_index(drop=True)


def assert_agree(got: dict[str, Any], want: dict[str, Any]) -> None:
    width = want["lift_high"] - want["lift_low"]
    assert abs(got["lift"] - want["lift"]) <= width / 10 and got["lift_high"] - got["lift_low"] == pytest.approx(width, rel=0.2)


@pytest.mark.parametrize("units", [{"ignore": "customer"}, {"cluster": "customer"}], ids=["rows", "clusters"])
def test_lifts_agree_with_one_machines(frame: Any, table: pandas.DataFrame, units: dict[str, Any]) -> None:
    flags: dict[str, Any] = ROLES | units | {"against": "always:none", "guardrail": "returned<=+2%"}
    got, want = (ballast.evaluate(data, **flags) for data in (frame, table))
    assert got.rows == ROWS and "<table" in got.html
    policies = {policy["name"]: policy for policy in got.json["policies"]}
    assert policies.keys() == {policy["name"] for policy in want.json["policies"]}
    for policy in want.json["policies"]:
        if policy["name"] != "always:none":
            assert_agree(policies[policy["name"]], policy)
            assert_agree(policies[policy["name"]]["metrics"]["returned"], policy["metrics"]["returned"])
    assert policies["always:coupon"]["guardrails"][0]["status"] == "broken"


def test_a_sample_for_fitting_leaves_the_lifts_to_all_rows(frame: Any, table: pandas.DataFrame, monkeypatch: pytest.MonkeyPatch) -> None:
    describe = _spark._describe
    monkeypatch.setattr(_spark, "_describe", lambda *arguments: (describe(*arguments)[0], ROWS // 2))
    flags: dict[str, Any] = ROLES | {"cluster": "customer", "ignore": "returned", "against": "always:none"}
    results = [ballast.evaluate(data, **flags) for data in (frame, table)]
    got, want = ({policy["name"]: policy for policy in result.json["policies"]} for result in results)
    assert_agree(got["always:coupon"], want["always:coupon"])
    assert results[0].rows == ROWS and got["default"]["sample_rows"] == pytest.approx(ROWS / 2, rel=0.1)


def test_explain_and_plan(frame: Any, table: pandas.DataFrame) -> None:
    flags: dict[str, Any] = ROLES | {"cluster": "customer", "ignore": "returned"}
    rules = ballast.explain(frame, **flags).rules
    assert sorted(rules["action"]) == ["coupon", "none"] and all("device" in when for when in rules["when"])
    limits: dict[str, Any] = {"cost": {"coupon": 1}, "budget": ROWS / 5}
    rules = ballast.explain(frame, **flags, **limits).rules
    coupons = ballast.explain(table, **flags, **limits).rules.query("action == 'coupon'")
    assert rules.query("action == 'coupon'")["share"].sum() == pytest.approx(coupons["share"].sum(), abs=0.02)
    assert ballast.plan(frame, **flags).rows == pytest.approx(ballast.plan(table, **flags).rows, rel=0.1)


def test_greedy_predictions_are_one_machines(frame: Any, table: pandas.DataFrame, model: ballast.Bandit) -> None:
    decisions = model.predict(frame.withColumnRenamed("returned", "Index"), greedy=True, scores=True, keep="Index")
    assert decisions.columns[:7] == [*table.columns[:6], "input:Index"] and decisions.schema["joined"] == frame.schema["joined"]
    got, want = in_order(decisions), in_order(model.predict(table, greedy=True, scores=True, keep="age", context="device,age,joined"))
    columns = ["age", "action", "probability", "estimate:coupon", "low:none"]
    assert got[columns].equals(want[columns])


def test_a_cap_holds_over_all_partitions(frame: Any, table: pandas.DataFrame, model: ballast.Bandit) -> None:
    limits: dict[str, Any] = {"cost": {"coupon": 1}, "budget": ROWS / 5}
    got, want = in_order(model.predict(frame, **limits)), in_order(model.predict(table, **limits, keep="age", context="device,age,joined"))
    assert (got["action"] == "coupon").sum() == ROWS / 5 and got["action"].equals(want["action"])


def test_partitions_draw_differently_and_a_frame_always_the_same(spark: Any) -> None:
    same = spark.range(0, 256, 1, PARTS).selectExpr("spark_partition_id() AS part", "1 AS x")
    bandit = ballast.Bandit()

    def draws(decisions: Any) -> list[str]:
        return list(decisions.toPandas().groupby("part")["action"].sum())

    decisions = bandit.predict(same, actions=["a", "b"], keep="part")
    first = draws(decisions)
    assert len(set(first)) == PARTS and draws(decisions.coalesce(1)) == first
    assert draws(bandit.predict(same, actions=["a", "b"], keep="part")) != first


def test_train_says_how_many_rows_it_learned_from(frame: Any) -> None:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        trained = ballast.train(frame, **ROLES, context=["device"], sample_rows=6000)
    assert trained.trained_rows == pytest.approx(6000, rel=0.05)
    assert any(f"{trained.trained_rows:,} of the 24,000 rows" in str(warning.message) for warning in caught)
    coupon, none = trained.estimate({"device": "phone"}, ["coupon", "none"])
    assert coupon - none == pytest.approx(6, abs=1.5)


def test_a_refusal_reaches_the_driver(frame: Any, model: ballast.Bandit) -> None:
    with pytest.raises(ballast.BallastError, match='no column is named "spent"'):
        ballast.evaluate(frame, action="offer", reward="spent")
    with pytest.raises(ballast.BallastError, match="no usable rows"):
        ballast.evaluate(frame.where("age < 0"), **ROLES)
    assert model.predict(frame.where("age < 0")).select("action").count() == 0


def fragile(frame: Any, folder: Path) -> Any:
    """Returns the frame, but reading its last partition kills the executor half way, if the file "fuse" has counted down to 0."""

    def read(batches: Iterator[Any]) -> Iterator[Any]:
        yield from batches
        if pyspark.TaskContext.get().partitionId() != PARTS - 1 or not (folder / "fuse").exists():
            return
        (folder / "fuse").write_text(str(left := int((folder / "fuse").read_text()) - 1))
        if left == 0:
            pid = os.getpid()
            while b"CoarseGrainedExecutorBackend" not in Path(f"/proc/{pid}/cmdline").read_bytes():
                pid = int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])
            (folder / "fuse").rename(folder / "blown")
            os.kill(pid, signal.SIGKILL)
            os._exit(1)

    return frame.mapInArrow(read, frame.schema)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_killing_an_executor_changes_nothing(frame: Any, model: ballast.Bandit, tmp_path: Path) -> None:
    data, fuse, blown = fragile(frame, tmp_path), tmp_path / "fuse", tmp_path / "blown"
    flags: dict[str, Any] = ROLES | {"ignore": ["customer", "returned"]}
    fuse.write_text("1000")
    want = ballast.evaluate(data, **flags).json
    fuse.write_text(str(1000 - int(fuse.read_text())))  # the last reading is the one that accumulates
    assert ballast.evaluate(data, **flags).json == want
    blown.unlink()

    decisions = ballast.Bandit().predict(data, actions=["coupon", "none"])
    first = in_order(decisions)
    fuse.write_text("1")
    assert in_order(decisions).equals(first) and blown.exists()


def test_the_guide_runs(spark: Any, frame: Any, service: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    guide = (Path(__file__).parents[2] / "docs/guides/warehouse.md").read_text("utf-8").replace("http://127.0.0.1:8080", service)
    *batch, live, feed = re.findall(r"```python\n(.*?)```", guide, re.DOTALL)
    frame.withColumnRenamed("customer", "customer_id").createTempView("experiment")
    spark.sql("SELECT customer_id, device, age, joined FROM experiment LIMIT 5000").createTempView("customers")
    monkeypatch.chdir(tmp_path)
    names: dict[str, Any] = {"spark": spark}
    exec("".join(batch), names)
    offers = spark.table("nightly_offers").toPandas()
    assert len(offers) == 5000 and set(offers[offers["action"] == "coupon"]["device"]) == {"phone"}

    exec(live.replace('"7d"', '"1s"'), names)
    order = {"order_id": [1], "customer_id": [names["customer_id"]], "total": [80.0], "placed": [pandas.Timestamp(time.time(), unit="s")]}
    spark.createDataFrame(pandas.DataFrame(order)).createTempView("orders")
    for _ in range(2):
        exec(feed, names)
    eventually(lambda: list(names["shop"].log().get("reward", [])) == [80])
