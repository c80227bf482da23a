import numpy
import pandas
import polars
import pytest

import ballast

pytestmark = pytest.mark.filterwarnings("ignore::ballast.BallastWarning")


def offers(probability: float = 1 / 3) -> pandas.DataFrame:
    """Spend rises by a half with "mild" and doubles with "deep", whose returns double too."""
    random, rows = numpy.random.default_rng(1), 3000
    level = random.integers(0, 3, rows)
    return pandas.DataFrame(
        {
            "action": numpy.array(["none", "mild", "deep"])[level],
            "probability": probability,
            "reward": (1 + level / 2) * random.exponential(1, rows),
            "returned": random.random(rows) < numpy.array([0.3, 0.2, 0.6])[level],
        }
    )


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_metrics_guardrails_and_the_recommendation(library: str) -> None:
    log = offers() if library == "pandas" else polars.from_pandas(offers())
    result = ballast.evaluate(log, against="none", guardrail="returned<=+2%")
    assert result.recommended == "always:mild" and type(result.metrics) is type(log)
    assert dict(zip(result.guardrails["policy"], result.guardrails["status"]))["always:deep"] == "broken"
    assert dict(zip(result.metrics["policy"], result.metrics["relative_lift"]))["always:deep"] == pytest.approx(1, abs=0.25)
    assert dict(zip(result.policies["name"], result.policies["relative_lift"]))["always:mild"] == pytest.approx(0.5, abs=0.2)
    assert list(ballast.explain(log, against="none", metrics="returned").metrics["metric"]) == ["returned"]
    assert len(ballast.evaluate(log, ignore="returned").metrics) == 0


def test_a_withheld_verdict_says_so() -> None:
    result = ballast.evaluate(offers(probability=0.2), against="none", metrics="returned")
    assert result.recommended is None and "no verdict" in repr(result).splitlines()[1]
    assert set(result.policies["verdict"].dropna()) == set(result.metrics["verdict"].dropna()) == {"no verdict"}
