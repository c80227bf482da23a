"""Contextual bandits for heavy-tailed rewards.

    bandit = ballast.Bandit()
    d = bandit.decide({"country": "DE"}, ["discount", "free-shipping"])
    bandit.learn(d, 129.90)

All the mathematics is in the ballast binary, which this package holds and runs.
"""

from . import mdp, robust
from ._analysis import Evaluation, Explanation, Plan, evaluate, explain, plan
from ._bandit import Bandit, Interval
from ._client import Client, ServedDecision, Slot
from ._decisions import AmountDecision, Decision, Slate
from ._errors import BallastError, BallastWarning, NothingLeft, Problem, ProcessError, Unavailable
from ._scoring import predict
from ._training import train

__all__ = [
    "AmountDecision",
    "BallastError",
    "BallastWarning",
    "Bandit",
    "Client",
    "Decision",
    "Evaluation",
    "Explanation",
    "Interval",
    "NothingLeft",
    "Plan",
    "Problem",
    "ProcessError",
    "ServedDecision",
    "Slate",
    "Slot",
    "Unavailable",
    "evaluate",
    "explain",
    "mdp",
    "plan",
    "predict",
    "robust",
    "train",
]
