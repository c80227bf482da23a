"""pandas and polars frames to files, and back. Neither library is imported until it is needed."""

import csv
import importlib
import importlib.util
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._errors import BallastError

_LIBRARIES = ("pandas", "polars")
_ROW = "_ballast_row"
_OUTCOMES = ("action", "reward", "probability", "variance", "slot")  # flags that name a column which is not context


def library_of(data: object) -> str | None:
    for name in _LIBRARIES:
        module = sys.modules.get(name)
        if module and isinstance(data, (module.DataFrame, getattr(module, "LazyFrame", module.DataFrame))):
            return name
    return None


def any_library() -> str:
    for name in _LIBRARIES:
        if importlib.util.find_spec(name):
            return name
    raise BallastError("the result is a frame, which needs pandas or polars: install one")


def suffix(library: str) -> str:
    """Parquet keeps the columns' types, but pandas can only use it through pyarrow."""
    return ".csv" if library == "pandas" and not importlib.util.find_spec("pyarrow") else ".parquet"


def names(flag: object) -> list[str]:
    """Returns the columns that a keyword lists."""
    if isinstance(flag, str):
        return next(csv.reader([flag]), [])
    if flag is None:
        return []
    return [str(name) for name in flag] if isinstance(flag, Iterable) else [str(flag)]


def write(frame: Any, path: Path, flags: dict[str, object]) -> Path:
    """Writes a frame without its index, and adds any flags that reading it needs."""
    try:
        if library_of(frame) == "polars":
            frame.lazy().collect().write_parquet(path, compression="uncompressed", statistics=False)
        elif suffix("pandas") == ".parquet":
            frame.rename(columns=str).to_parquet(path, index=False, compression=None, use_dictionary=False, write_statistics=False)
        else:
            _write_csv(frame.rename(columns=str), path, flags)
    except (TypeError, ValueError, NotImplementedError, OverflowError) as error:
        raise BallastError(f"the frame cannot be read: {'; '.join(map(str, error.args))}. Convert or drop that column") from None
    return path


def _write_csv(frame: Any, path: Path, flags: dict[str, object]) -> None:
    infer = importlib.import_module("pandas").api.types.infer_dtype
    kinds = {name: infer(column) for name, column in frame.items()}
    for name, kind in kinds.items():
        if kind not in ("string", "categorical", "integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"):
            raise BallastError(f"column {name!r} holds {kind} values, which need pyarrow: install it, or drop the column")
    # Text that looks like numbers must stay text.
    outcomes = {str(flags.get(role) or role).lower() for role in _OUTCOMES}
    text = [name for name, kind in kinds.items() if kind in ("string", "categorical") and name.lower() not in outcomes]
    flags["categorical"] = [*names(flags.get("categorical")), *text] or None
    flags["format"] = "csv"
    frame.to_csv(path, index=False, quoting=csv.QUOTE_NONNUMERIC)


def read(path: Path, library: str) -> Any:
    module = importlib.import_module(library)
    if path.suffix == ".csv":
        return module.read_csv(path, dtype={"action": str}, keep_default_na=False, na_values=[""], float_precision="round_trip")
    with path.open("rb") as file:  # by its name it would be mapped, and could not be deleted on Windows
        return module.read_parquet(file)


def from_records(records: list[dict[str, Any]], first: Iterable[str], library: str | None) -> Any:
    """Makes a frame of a command's JSON, in which null is a number that is not known. It has the first columns even if empty."""
    columns = {name: [record.get(name) for record in records] for name in [*first, *(name for record in records for name in record)]}
    for name, values in columns.items():
        if not any(isinstance(value, str | bool) for value in values):
            columns[name] = [float("nan") if value is None else float(value) for value in values]
    return importlib.import_module(library or any_library()).DataFrame(columns)


def numbered(frame: Any, flags: dict[str, object]) -> tuple[Any, dict[str, object]]:
    """Has predict copy each row's position where its line would not tell: in CSV, a row may be blank or span lines."""
    if library_of(frame) != "pandas" or suffix("pandas") == ".parquet":
        return frame, flags
    return frame.assign(**{_ROW: range(len(frame))}), flags | {"keep": [*names(flags.get("keep")), _ROW]}


def align(decisions: Any, source: Any, keep: list[str]) -> Any:
    """Gives predict's rows their positions and index in source, and the kept columns their own types again."""
    is_polars = library_of(source) == "polars"
    source = source.lazy().collect() if is_polars else source.rename(columns=str)
    rows = decisions.pop(_ROW) if _ROW in decisions.columns else decisions["line"] - 1
    renamed = {"line": "row"} | ({"row": "input:row"} if "row" in decisions.columns else {})
    kept = {f"input:{name}" if f"input:{name}" in decisions.columns else name: name for name in keep if name in source.columns}
    if is_polars:
        columns = [source[name].gather(rows).alias(written) for written, name in kept.items()]
        return decisions.with_columns(rows, *columns).rename(renamed)
    decisions["line"] = rows
    for written, name in kept.items():
        decisions[written] = source[name].array.take(rows)
    return decisions.rename(columns=renamed).set_axis(source.index.take(rows))


@dataclass(frozen=True)
class Roles:
    """How train read its columns, which predict must read alike."""

    context: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()

    @classmethod
    def of(cls, flags: Mapping[str, object]) -> "Roles":
        outcomes = [str(flags[role]) for role in _OUTCOMES if flags.get(role) is not None]
        return cls(tuple(names(flags.get("context"))), (*names(flags.get("ignore")), *outcomes), tuple(names(flags.get("categorical"))))

    def flags_for(self, frame: Any) -> dict[str, object]:
        """A frame to score needs the context, but need not have what was ignored."""
        columns = frame.collect_schema() if library_of(frame) == "polars" else frame.columns
        present = {str(name).lower() for name in columns}

        def among(listed: tuple[str, ...]) -> list[str] | None:
            return [name for name in listed if {name.lower(), name.lower().partition(".")[0]} & present] or None

        return {"context": self.context or None, "ignore": among(self.ignore), "categorical": among(self.categorical)}
