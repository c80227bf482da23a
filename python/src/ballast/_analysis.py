"""What a log says: evaluate, explain and plan."""

import json
import pathlib
import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from . import _command, _frames, _spark
from ._command import Amounts, Data, Model, Names, Path, documents, given, reads_data, takes_policy, warn
from ._scratch import Scratch


class Result:
    """The keys of the command's JSON are attributes. In a notebook it shows as the command's report."""

    json: dict[str, Any]
    html: str
    """The report, as a page that needs no other file."""
    warnings: list[str]

    def __init__(self, document: dict[str, Any], html: str, library: str | None) -> None:
        self.json, self.html, self._library = document, html, library

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["json"][name]
        except KeyError:
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}") from None

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self.json})

    def _frame(self, key: str, *columns: str) -> Any:
        return _frames.from_records([_row(record) for record in self.json[key] or []], columns, self._library)

    def _repr_html_(self) -> str:
        # The page's rules are nested under one class, so that they leave the notebook's own alone.
        style = self.html.partition("<style>")[2].partition("</style>")[0]
        body = self.html.partition("<body>")[2].rpartition("</body>")[0]
        nested = re.sub(r"(?m)^(\s*)(:root|body)\b", r"\1&", style)
        return f'<div class="ballast-report"><style>.ballast-report {{{nested}}}</style>{body}</div>'


def _row(record: dict[str, Any]) -> dict[str, Any]:
    """A record as a frame shows it: flat, and saying so if its verdict is withheld."""
    row = {key: value for key, value in record.items() if key not in ("metrics", "guardrails")}
    return row | {"verdict": "no verdict"} if row.get("withheld") and row.get("verdict") else row


class _Comparison(Result):
    """A result whose policies may have metrics and guardrails."""

    def _policies(self) -> list[dict[str, Any]]:
        return list(self.json["policies"] if "policies" in self.json else [self.json["overall"]])

    @property
    def metrics(self) -> Any:
        """A frame with a row for each policy and metric: the value, the lift and relative lift with their 95% intervals, and a verdict."""
        rows = [
            _row({"policy": p["name"], "metric": name, **figures, "withheld": p["withheld"]})
            for p in self._policies()
            for name, figures in p.get("metrics", {}).items()
        ]
        return _frames.from_records(rows, ["policy", "metric"], self._library)

    @property
    def guardrails(self) -> Any:
        """A frame with a row for each policy and guardrail: the metric, the rule and its status."""
        rows = [{"policy": p["name"], **guardrail} for p in self._policies() for guardrail in p.get("guardrails", [])]
        return _frames.from_records(rows, ["policy", "metric", "rule", "status"], self._library)


class Evaluation(_Comparison):
    """What other policies would have earned on a log."""

    verdict: str
    recommended: str | None
    """The best policy that beats the baseline and whose guardrails all hold."""
    traffic_saved: float
    """The share of rows that adjusting for the context has saved."""
    personalisation: dict[str, Any] | None

    @property
    def policies(self) -> Any:
        """A frame with a row for each policy: its name, value, lift and relative lift, their 95% intervals, and a verdict."""
        return self._frame("policies", "name")

    def __repr__(self) -> str:
        policies = map(_row, self.json["policies"])
        rows = (f"{p['name']}: {_estimate(p['value'], p['low'], p['high'])} {p.get('verdict', '')}".strip() for p in policies)
        return "\n  ".join([self.verdict, *rows])


class Explanation(_Comparison):
    """Who should get what."""

    verdict: str
    sql: str
    """The rules as one CASE expression for DuckDB and PostgreSQL. It is empty if the log allows no verdict."""
    spark_sql: str
    """The same for Spark."""

    @property
    def curve(self) -> Any:
        """A frame of the gain at each budget, given costs or limits: spend, share, gain, low and high."""
        return self._frame("curve", "spend", "share", "gain", "low", "high")

    @property
    def rules(self) -> Any:
        """A frame with a row for each rule: when, action, share, and the lift with its 95% interval."""
        return self._frame("rules", "when", "action")

    @property
    def features(self) -> Any:
        """A frame of the features that the rules use: name and importance."""
        return self._frame("features", "name", "importance")

    def __repr__(self) -> str:
        rows = []
        for r in self.json["rules"]:
            portion = "" if r["portion"] == 1 else f" to a random {r['portion']:.1%}"
            rows.append(f"{r['words']}: {r['action']}{portion}, lift {_estimate(r['lift'], r['low'], r['high'])}")
        return "\n  ".join([self.verdict, *rows])


class Plan(Result):
    """How large a test of two actions must be."""

    rows: int

    @property
    def days(self) -> int | None:
        """How long that takes, if per_day was given."""
        return self.json.get("days")

    def __repr__(self) -> str:
        return f"Plan(rows={self.rows}, days={self.days})"


def _estimate(*values: float | None) -> str:
    return "{} ({} to {})".format(*("unknown" if value is None else f"{value:.4g}" for value in values))


R = TypeVar("R", bound=Result)


def _analyse(name: str, kind: type[R], data: Data, flags: dict[str, Any]) -> R:
    report = flags.pop("report", None)
    if _spark.is_frame(data):
        output, html = _spark.analyse(_command.on_spark(name, flags), data, flags.get("seed", 1))
        if report:
            pathlib.Path(report).write_text(html, "utf-8")
    else:
        with Scratch() as scratch:
            report = pathlib.Path(report or scratch.folder / "report.html")
            output, _ = _command.run(scratch, name, data, flags, json=True, report=report)
            html = report.read_text("utf-8")
    result = kind(json.loads(output), html, _frames.library_of(data))
    warn(result.warnings or [])
    return result


_COMPARING = """
against: the policy that lifts are over, such as "always:control"; by default, the logged one.
estimator: "ips", "snips", "dm", "dr" or "catoni-dr".
target: a policy of your own: the column of its actions, or the prefix of the columns NAME:ACTION of its probabilities.
model: a Bandit or a file to score as well, which must not have learned from this log.
greedy: score the learned policies without their exploration.
slot: the column of each row's place in a slate.
cost: what each action costs in the reward's unit, such as {"coupon": 5}. All figures are then net of it.
max_share: the most rows that may get each action, such as {"coupon": 0.2}.
budget: the most that the costs of all the log's rows may add up to.
"""
_ANALYSING = """
cluster: the column that marks one unit's rows, which are not independent; by default the log's unit, and with "" none.
strata: the columns within whose values a log without probabilities was randomised.
metrics: further outcome columns, which leave the context; "a/b" is a ratio of sums.
guardrail: one or more bounds on a metric's lift, such as "returned<=+2%".
late_rewards: whether the late rewards of a service's export count.
report: a file to write the HTML report to.
seed: sets every random choice.
"""


@reads_data
@takes_policy
@documents(_ANALYSING)
@documents(_COMPARING)
def evaluate(
    data: Data,
    *,
    against: str | None = None,
    estimator: str | None = None,
    target: Names | None = None,
    model: Model | Path | None = None,
    greedy: bool = False,
    top: int | None = None,
    slot: str | None = None,
    cost: Amounts | None = None,
    max_share: Amounts | None = None,
    budget: float | None = None,
    cluster: str | None = None,
    strata: Names | None = None,
    metrics: Names | None = None,
    guardrail: str | Iterable[str] | None = None,
    late_rewards: bool | None = None,
    report: Path | None = None,
    seed: int | None = None,
    minimize: bool = False,
    half_life: float | None = None,
    min_exploration: float | None = None,
    policy: Names | None = None,
    param: Mapping[str, float] | None = None,
    horizon: int | None = None,
    constants: str | None = None,
    class_: str | None = None,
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
) -> Evaluation:
    """Estimates what other policies would have earned on a log.

    top: how many of the best fixed actions to show.
    """
    return _analyse("evaluate", Evaluation, data, given(evaluate, locals()))


@reads_data
@takes_policy
@documents(_ANALYSING)
@documents(_COMPARING)
def explain(
    data: Data,
    *,
    against: str | None = None,
    estimator: str | None = None,
    target: Names | None = None,
    model: Model | Path | None = None,
    greedy: bool = False,
    slot: str | None = None,
    cost: Amounts | None = None,
    max_share: Amounts | None = None,
    budget: float | None = None,
    cluster: str | None = None,
    strata: Names | None = None,
    metrics: Names | None = None,
    guardrail: str | Iterable[str] | None = None,
    late_rewards: bool | None = None,
    report: Path | None = None,
    seed: int | None = None,
    minimize: bool = False,
    half_life: float | None = None,
    min_exploration: float | None = None,
    policy: Names | None = None,
    param: Mapping[str, float] | None = None,
    horizon: int | None = None,
    constants: str | None = None,
    class_: str | None = None,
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
) -> Explanation:
    """Says who should get what, in a few rules."""
    return _analyse("explain", Explanation, data, given(explain, locals()))


@reads_data
@documents(_ANALYSING)
def plan(
    data: Data,
    *,
    lift: float | None = None,
    per_day: float | None = None,
    against: str | None = None,
    minimize: bool = False,
    cluster: str | None = None,
    strata: Names | None = None,
    metrics: Names | None = None,
    guardrail: str | Iterable[str] | None = None,
    late_rewards: bool | None = None,
    report: Path | None = None,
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
) -> Plan:
    """Says how many rows and days a test needs.

    lift: the improvement to find, as a share of the mean; by default, 0.05.
    per_day: how many rows a day brings.
    against: the policy whose rewards to start from: "logged", or "always:ACTION".
    minimize: rewards are costs, so a lift lowers them.
    """
    return _analyse("plan", Plan, data, given(plan, locals()))
