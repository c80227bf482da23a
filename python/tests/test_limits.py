"""Costs and limits, live and in a batch."""

import pickle

import pandas
import pytest

import ballast


def test_a_count_is_kept_by_a_copy_and_ends_in_a_clear_error() -> None:
    with ballast.Bandit(seed=1, costs={"a": 2}, limits={"a": {"count": 3}, "b": {"count": 0, "per": "1d"}}) as bandit:
        assert [bandit.decide({}, ["a", "b"]).action for _ in range(2)] == ["a", "a"]
        copy = pickle.loads(pickle.dumps(bandit))
    with copy:
        assert (copy.costs(), copy.left()) == ({"a": 2}, {"a": 1, "b": 0})
        assert copy.limits() == {"a": {"count": 3}, "b": {"count": 0, "per": "1d"}}
        copy.decide({}, ["a", "b"])
        with pytest.raises(ballast.NothingLeft, match='"a", "b"'):
            copy.decide({}, ["a", "b"])


def test_a_bad_limit_changes_nothing(bandit: ballast.Bandit) -> None:
    bandit.set_limits({"a": {"share": 0.2}})
    with pytest.raises(ballast.BallastError, match="from 0 to 1"):
        bandit.set_limits({"a": {"share": 20}})
    with pytest.raises(ballast.BallastError, match="a limit is"):
        bandit.set_limits({"a": {"most": 20}})
    assert bandit.limits() == {"a": {"share": 0.2}}


def test_predict_keeps_to_the_bandits_limits(experiment: pandas.DataFrame) -> None:
    with ballast.train(experiment, action="offer", reward="spend") as model:
        model.set_limits({"ship": {"share": 0.2}})
        shipped = experiment[model.predict(experiment)["action"] == "ship"]
    assert len(shipped) == 300 and set(shipped["device"]) == {"phone"}


def test_analyses_keep_to_a_budget(experiment: pandas.DataFrame) -> None:
    with pytest.warns(ballast.BallastWarning):
        rules = ballast.explain(experiment, action="offer", reward="spend", cost={"ship": 1, "discount": 9}, budget=300)
        policies = ballast.evaluate(experiment, action="offer", reward="spend", against="none", max_share={"ship": 0.2}).policies
    assert rules.rules.query("action == 'ship'")["share"].sum() == pytest.approx(0.2)
    assert len(rules.curve) == 21 and "random() < " in rules.sql
    assert policies.set_index("name")["lift"]["always:ship"] == pytest.approx(0.4, abs=0.1)
