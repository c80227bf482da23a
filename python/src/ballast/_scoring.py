"""Deciding for every row of a table."""

from collections.abc import Iterable
from typing import Any

from . import _arrow, _command, _frames, _spark
from ._command import Amounts, Data, Model, Names, Path, given, reads_data, warn
from ._scratch import Scratch


@reads_data
def predict(
    model: Model | Path,
    data: Data,
    *,
    actions: str | Iterable[str | int] | None = None,
    greedy: bool = False,
    scores: bool = False,
    baseline: str | int | None = None,
    slots: int | None = None,
    keep: Names | None = None,
    cost: Amounts | None = None,
    max_share: Amounts | None = None,
    budget: float | None = None,
    seed: int | None = None,
    action: str | None = None,
    reward: str | None = None,
    probability: str | None = None,
    variance: str | None = None,
    eligible: str | None = None,
    context: Names | None = None,
    ignore: Names | None = None,
    categorical: Names | None = None,
    format: str | None = None,
    skip_bad: bool = False,
) -> Any:
    """Decides for each row, and learns nothing.

    A pandas or polars frame gives one of its kind, and an Arrow stream a pyarrow Table. Their column "row" is the position in
    data, from 0, and pandas keeps data's index. A Spark frame gives a lazy one, with all of data's columns.

    actions: the ids on offer where a row lists none; by default, all that the model knows.
    greedy: choose the best estimate, and do not explore.
    scores: add each action's estimated mean reward and its lift, with 95% intervals.
    baseline: the action that lifts are over.
    slots: choose this many different actions for each row, in order.
    keep: columns to copy to the result, and to leave out of the context.
    cost: what giving each action costs, in the reward's unit.
    max_share: the largest share of all rows that may get each action.
    budget: the most that all costs may add up to.
    seed: makes the draws repeatable.
    """
    flags = given(predict, locals())
    library = _frames.library_of(data)
    if roles := getattr(model, "_roles", None):
        flags = roles.flags() | flags
    keep = _frames.names(flags.get("keep"))
    if _spark.is_frame(data):
        decisions, said = _on_spark(model, data, flags)
    else:
        with Scratch() as scratch:
            if _command.is_stream(data):
                _, said = _command.run(scratch, "predict", data, flags, model=model, out=(out := scratch.folder / "decisions.parquet"))
                decisions = _arrow.align(scratch.folder / "frame", out, keep)
            else:
                out = scratch.folder / ("decisions" + _frames.suffix(library or _frames.any_library()))
                _, said = _command.run(scratch, "predict", *_frames.numbered(data, flags), model=model, out=out)
                decisions = _frames.read(out, library or _frames.any_library())
    warn(line.removeprefix("Warning: ") for line in said.splitlines())
    return _frames.align(decisions, data, keep) if library else decisions


def _on_spark(model: Model | Path, frame: Any, flags: dict[str, Any]) -> tuple[Any, str]:
    # Every column comes back, so keeping one only takes it out of the context.
    context = {name.lower() for name in _frames.names(flags.get("context"))}
    kept = [name for name in _frames.names(flags.pop("keep", None)) if name.lower() not in context]
    flags["ignore"] = [*_frames.names(flags.get("ignore")), *kept] or None
    limited = "max_share" in flags or "budget" in flags or _has_limits(model)
    return _spark.predict(_command.on_spark("predict", flags | {"model": model}), frame, flags.get("seed"), limited)


def _has_limits(model: Any) -> bool:
    from ._bandit import Bandit  # it has predict as a method

    bandit = model if isinstance(model, Bandit) else Bandit.load(model)
    return bandit.policy == "default" and bool(bandit.limits())
