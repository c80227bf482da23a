"""Writes the same rows as text and, through pyarrow, pandas and DuckDB, as Parquet.

Each folder that it makes holds a file named reference.*, and others from which
Ballast must learn the same model. With an argument, it prints that Parquet
file as CSV instead, once pyarrow and DuckDB agree on it.
"""

import csv
import datetime
import decimal
import json
import os
import random
import sys
import uuid
from typing import Any

import duckdb
import pandas
import pyarrow
import pyarrow.dataset
import pyarrow.parquet as pq


def flat() -> None:
    """Every simple type, with gaps, in files and in folders of parts."""
    os.mkdir("flat")
    start = datetime.datetime(2026, 1, 1)
    rows: list[dict[str, Any]] = [
        {
            "week": 8 + i // 200,
            "city": random.choice(["Köln", "Oslo", "a/b", None]),
            "member": random.random() < 0.5,
            "age": random.choice([None, random.randrange(18, 90)]),
            "single": random.randrange(1000) / 10,
            "half": random.randrange(100) / 10,
            "price": decimal.Decimal(random.randrange(-999, 9999)) / 100,
            "seen": start + datetime.timedelta(minutes=random.randrange(9999)),
            "wait": datetime.timedelta(milliseconds=250 * random.randrange(999)),
            "action": uuid.UUID(int=random.randrange(3)),
            "reward": round(random.lognormvariate(0, 1), 3),
        }
        for i in range(600)
    ]
    with open("flat/reference.csv", "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        for row in rows:
            seen = row["seen"].replace(tzinfo=datetime.timezone.utc).timestamp()
            writer.writerow(row | {"seen": seen, "wait": row["wait"].total_seconds()})

    frame = pandas.DataFrame(rows).astype({"action": str, "city": "category", "single": "float32", "half": "float16"})
    frame.set_axis(pandas.MultiIndex.from_arrays([frame.index * 2, frame.index % 7])).to_parquet("flat/pandas.parquet")

    table = pyarrow.Table.from_pandas(frame)
    ids = pyarrow.array([row["action"].bytes for row in rows], pyarrow.uuid())
    table = table.set_column(table.schema.get_field_index("action"), "action", ids)
    for codec in "none", "snappy", "gzip", "brotli", "zstd", "lz4":
        pq.write_table(table, f"flat/{codec}.parquet", compression=codec, row_group_size=250)
    pq.write_table(table, "flat/pages-v2.parquet", data_page_version="2.0", use_dictionary=False, data_page_size=64, write_batch_size=16)
    pq.write_table(table, "flat/int96.parquet", use_deprecated_int96_timestamps=True, store_decimal_as_integer=True)
    pyarrow.dataset.write_dataset(
        table, "flat/pyarrow-parts", format="parquet", partitioning=["week"], partitioning_flavor="hive", use_threads=False
    )

    duckdb.sql("set threads = 1")
    duckdb.sql("""
        create table typed as select * replace (
            single::float as single, price::decimal(20, 2) as price, age::utinyint as age, action::uuid as action,
            to_timestamp(seen) as seen, to_milliseconds((wait * 1000)::int) as wait)
        from 'flat/reference.csv'""")
    duckdb.sql("copy typed to 'flat/duckdb.parquet'")
    duckdb.sql("copy typed to 'flat/duckdb-v2.parquet' (parquet_version v2, compression zstd)")
    duckdb.sql("copy typed to 'flat/duckdb-parts' (format parquet, partition_by week)")
    duckdb.sql("copy (from 'flat/reference.csv') to 'flat/duckdb-csv-parts' (format csv, partition_by week)")


def nested() -> None:
    """Structs, maps, lists and JSON, against the same contexts in JSON Lines."""
    os.mkdir("nested")
    contexts = [
        {
            "user": random.choice([None, {"age": random.randrange(90), "country": random.choice(["DE", None])}]),
            "counts": {key: random.randrange(9) for key in random.sample("abcd", random.randrange(4))},
            "grid": [[random.random() for _ in range(random.randrange(3))] for _ in range(2)],
            "basket": [{"price": random.randrange(50)} for _ in range(random.randrange(3))],
            "extra": {"os": random.choice(["ios", "web"]), "v": [random.randrange(5)]},
        }
        for _ in range(400)
    ]
    outcomes = [{"action": random.choice("ab"), "reward": random.random()} for _ in contexts]
    with open("nested/reference.jsonl", "w") as file:
        for context, outcome in zip(contexts, outcomes):
            print(json.dumps({"context": context, "actions": [outcome["action"]], "chosen": 0, "reward": outcome["reward"]}), file=file)
    rows = [c | o | {"extra": json.dumps(c["extra"])} for c, o in zip(contexts, outcomes)]
    types = {"counts": pyarrow.map_(pyarrow.string(), pyarrow.int32()), "extra": pyarrow.json_()}
    table = pyarrow.table({name: pyarrow.array([row[name] for row in rows], types.get(name)) for name in rows[0]})
    pq.write_table(table, "nested/pyarrow.parquet")
    pq.write_table(table, "nested/old-lists.parquet", use_compliant_nested_type=False)
    duckdb.sql("copy (from 'nested/pyarrow.parquet') to 'nested/duckdb.parquet'")


def export() -> None:
    """A service's export, after a trip through a data frame."""
    os.mkdir("export")
    with open("export/reference.jsonl", "w") as file:
        for i in range(400):
            line = {
                "sequence": i + 1,
                "id": f"d{i}",
                "time": "2026-01-01T00:00:00Z",
                "context": random.choice([{}, {"age": random.randrange(90), "device": {"os": "ios"}}, {"tags": ["p", "q"]}]),
                "actions": [{"id": "a"}, {"id": "b", "features": {"price": 9.5}}],
                "chosen": random.randrange(2),
                "probability": 0.5,
                "probabilities": [0.5, 0.5],
            }
            line |= {"status": "dropped"} if i % 11 == 0 else {"status": "rewarded", "reward": random.randrange(100) / 4}
            line |= {"frozen": True} if i % 7 == 0 else {}
            line |= {"late_rewards": [{"id": "r", "value": -1}]} if i % 13 == 0 else {}
            print(json.dumps(line), file=file)
    frame = pandas.read_json("export/reference.jsonl", lines=True)
    frame.to_parquet("export/pandas.parquet")
    frame.assign(context=frame.context.map(json.dumps)).to_parquet("export/context-as-text.parquet")
    with open("export/reference.jsonl") as file:
        pandas.json_normalize([json.loads(line) for line in file]).to_parquet("export/normalized.parquet")
    duckdb.sql("copy (from 'export/reference.jsonl') to 'export/duckdb.parquet'")


def show(path: str) -> None:
    table = pq.read_table(path)
    rows = [tuple(row.values()) for row in table.to_pylist()]
    assert rows == duckdb.read_parquet(path).fetchall()
    spelt = [[f"{cell:g}" if isinstance(cell, float) else cell for cell in row] for row in rows]
    csv.writer(sys.stdout, lineterminator="\n").writerows([table.column_names, *spelt])


if len(sys.argv) > 1:
    show(sys.argv[1])
else:
    random.seed(1)
    flat()
    nested()
    export()
