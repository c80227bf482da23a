"""Run the queries of standard input on its table, in DuckDB or Spark, and print each one's values."""

import importlib
import json
import sys
from typing import Any

import pyarrow


def on_duckdb(table: Any, queries: list[str]) -> list[Any]:
    db = importlib.import_module("duckdb").connect()
    db.register("t", table)
    return list(db.execute(f"SELECT {', '.join(queries)} FROM t ORDER BY id").fetchall())


def on_spark(table: Any, queries: list[str], standard: list[str]) -> list[Any]:
    pyspark = importlib.import_module("pyspark.sql")
    builder = pyspark.SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
    spark = builder.config("spark.driver.host", "127.0.0.1").config("spark.driver.bindAddress", "127.0.0.1").getOrCreate()
    frame = spark.createDataFrame(table)
    # The standard form is the same, or else it is refused and not misread.
    for own, other in zip(queries, standard):
        if own != other:
            try:
                frame.selectExpr(other)
            except importlib.import_module("pyspark.errors").ParseException:
                continue
            sys.exit(f"Spark accepts {other}")
    return list(frame.orderBy("id").selectExpr(*queries).collect())


def main() -> None:
    given = json.load(sys.stdin)
    warehouse = given["warehouse"]
    table = pyarrow.table({name: [row.get(name) for row in warehouse["rows"]] for name in warehouse["columns"]})
    queries = warehouse["queries"]
    rows = on_spark(table, queries, given["standard"]) if sys.argv[1] == "spark" else on_duckdb(table, queries)
    json.dump(list(zip(*rows)), sys.stdout)


main()
