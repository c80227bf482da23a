"""What a log says: evaluate, explain and plan."""

import json
import pathlib
import re
from typing import Any, TypeVar

from . import _frames
from ._command import Command, Data, warn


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
        return _frames.from_records(self.json[key] or [], columns, self._library)

    def _repr_html_(self) -> str:
        # The page's rules are nested under one class, so that they leave the notebook's own alone.
        style = self.html.partition("<style>")[2].partition("</style>")[0]
        body = self.html.partition("<body>")[2].rpartition("</body>")[0]
        nested = re.sub(r"(?m)^(\s*)(:root|body)\b", r"\1&", style)
        return f'<div class="ballast-report"><style>.ballast-report {{{nested}}}</style>{body}</div>'


class Evaluation(Result):
    """What other policies would have earned on a log."""

    verdict: str
    personalisation: dict[str, Any] | None

    @property
    def policies(self) -> Any:
        """A frame with a row for each policy: its name, value and lift, their 95% intervals, and a verdict."""
        return self._frame("policies", "name")

    def __repr__(self) -> str:
        rows = (f"{p['name']}: {_estimate(p['value'], p['low'], p['high'])} {p.get('verdict', '')}".strip() for p in self.json["policies"])
        return "\n  ".join([self.verdict, *rows])


class Explanation(Result):
    """Who should get what."""

    verdict: str

    @property
    def rules(self) -> Any:
        """A frame with a row for each rule: when, action, share, and the lift with its 95% interval."""
        return self._frame("rules", "when", "action")

    @property
    def features(self) -> Any:
        """A frame of the features that the rules use: name and importance."""
        return self._frame("features", "name", "importance")

    def __repr__(self) -> str:
        rows = (f"{r['when']}: {r['action']}, lift {_estimate(r['lift'], r['low'], r['high'])}" for r in self.json["rules"])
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


def _analyse(name: str, kind: type[R], data: Data, flags: dict[str, object]) -> R:
    with Command() as command:
        report = flags.pop("report", None) or command.folder / "report.html"
        output, _ = command.run(name, data, flags, json=True, report=report)
        result = kind(json.loads(output), pathlib.Path(str(report)).read_text("utf-8"), _frames.library_of(data))
    warn(result.warnings or [])
    return result


def evaluate(data: Data, **flags: object) -> Evaluation:
    """Estimates what other policies would have earned on a log. Keywords are the flags of `ballast evaluate`."""
    return _analyse("evaluate", Evaluation, data, flags)


def explain(data: Data, **flags: object) -> Explanation:
    """Says who should get what, in a few rules. Keywords are the flags of `ballast explain`."""
    return _analyse("explain", Explanation, data, flags)


def plan(data: Data, **flags: object) -> Plan:
    """Says how many rows and days a test needs. Keywords are the flags of `ballast plan`."""
    return _analyse("plan", Plan, data, flags)
