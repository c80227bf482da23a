"""Streams of Arrow batches to Parquet, and predict's rows back beside their source. pyarrow is imported when needed."""

import importlib
import importlib.util
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from ._errors import BallastError

_GROUP_ROWS = 1 << 16
_NANOSECONDS_IN_DAY = 86_400 * 10**9


def library(name: str = "pyarrow") -> Any:
    if not importlib.util.find_spec("pyarrow"):
        raise BallastError("an Arrow stream or a Spark frame needs pyarrow: install it")
    return importlib.import_module(name)


def batches_of(stream: object) -> Iterator[Any]:
    """Yields the batches of anything with __arrow_c_stream__. The first is empty, so that there is one."""
    pyarrow = library()
    try:
        reader = pyarrow.RecordBatchReader.from_stream(stream)
    except (TypeError, ValueError):
        raise BallastError(f"the data has type {type(stream).__name__}, which is no table of named columns") from None
    with reader:
        yield empty(reader.schema)
        yield from reader


def empty(schema: Any) -> Any:
    pyarrow = library()
    return pyarrow.record_batch([pyarrow.nulls(0, field.type) for field in schema], schema=schema)


def write(batches: Iterable[Any], path: Path) -> int:
    """Writes batches as they come, and returns the number of rows. There is no file if there is no batch."""
    writer, rows = None, 0
    try:
        for batch in map(_storable, batches):
            writer = writer or _writer(path, batch.schema)
            if batch.num_rows:
                writer.write_batch(batch, _GROUP_ROWS)
            rows += batch.num_rows
    finally:
        if writer:
            writer.close()
    return rows


def _writer(path: Path, schema: Any) -> Any:
    open_writer = library("pyarrow.parquet").ParquetWriter
    try:
        return open_writer(path, schema, compression="snappy", use_dictionary=False, write_statistics=False)
    except (TypeError, ValueError, NotImplementedError) as error:
        if len(schema) == 1:
            raise BallastError(f"column {schema.names[0]!r} cannot be read: {error}. Convert or drop it") from None
        for field in schema:  # to name the column
            _writer(path, library().schema([field])).close()
        raise


def _storable(batch: Any) -> Any:
    """Parquet has no type for a database's intervals, so they become durations."""
    pyarrow = library()
    for i, field in enumerate(batch.schema):
        if pyarrow.types.is_interval(field.type):
            intervals = batch.column(i).to_pylist()
            if any(interval and interval.months for interval in intervals):
                raise BallastError(f"column {field.name!r} holds intervals of months, which have no fixed length: convert or drop it")
            ticks = [interval and (interval.days * _NANOSECONDS_IN_DAY + interval.nanoseconds) // 1000 for interval in intervals]
            batch = batch.set_column(i, field.name, pyarrow.array(ticks, pyarrow.duration("us")))
    return batch


def beside(source: Path, decisions: Path, columns: Sequence[str] | None = None) -> Iterator[tuple[Any, Any]]:
    """Yields tables of predict's decisions, each after the row of source that it is for. A row may have none, or several."""
    pyarrow, compute, parquet = library(), library("pyarrow.compute"), library("pyarrow.parquet")
    with parquet.ParquetFile(source) as rows, parquet.ParquetFile(decisions) as decided:
        ahead = rows.iter_batches(_GROUP_ROWS, columns=columns)
        held, first = next(ahead), 1  # lines count from 1
        for batch in decided.iter_batches(_GROUP_ROWS):
            while batch.num_rows:
                lines = batch.column("line")
                count = compute.sum(compute.less(lines, first + held.num_rows)).as_py()
                if count:
                    taken = pyarrow.Table.from_batches([held]).take(compute.subtract(lines[:count], first))
                    yield taken, pyarrow.Table.from_batches([batch[:count]])
                if (batch := batch[count:]).num_rows:
                    first += held.num_rows
                    held = next(ahead)


def names_beside(columns: Iterable[str], decided: Iterable[str]) -> list[str]:
    """Returns what a user's columns are called next to predict's own."""
    taken = {name.lower() for name in decided}
    return [f"input:{name}" if name.lower() in taken else name for name in columns]


def align(source: Path, decisions: Path, keep: Sequence[str]) -> Any:
    """Returns predict's table, with each row's position and with the kept columns in their own types."""
    pyarrow, parquet = library(), library("pyarrow.parquet")
    kept, parts = [name for name in keep if name in parquet.read_schema(source).names], []
    for rows, part in beside(source, decisions, kept or parquet.read_schema(source).names[:1]):
        for name in kept:
            written = f"input:{name}" if f"input:{name}" in part.column_names else name
            part = part.set_column(part.column_names.index(written), "input:row" if written == "row" else written, rows[name])
        parts.append(part.set_column(part.column_names.index("line"), "row", library("pyarrow.compute").subtract(part["line"], 1)))
    return pyarrow.concat_tables(parts)
