package study

import "testing"

func TestVerdictsByHand(t *testing.T) {
	base := []float64{10, 20, 30, 40, 50}
	// The differences have a standard error of 0.447, so the margin is 1.24, and
	// 1.56 for refuting one of two parts.
	plus := func(shift float64) []float64 {
		return []float64{9 + shift, 19 + shift, 30 + shift, 41 + shift, 51 + shift}
	}
	for name, c := range map[string]struct {
		parts []inequality
		want  Verdict
	}{
		"clearly below":      {[]inequality{below("", base, plus(1.3))}, Held},
		"barely below":       {[]inequality{below("", base, plus(1.2))}, CannotTell},
		"clearly above":      {[]inequality{below("", base, plus(-1.3))}, DidNotHold},
		"within a factor":    {[]inequality{below("", base, plus(-1.3)).times(2)}, Held},
		"equal":              {[]inequality{below("", base, base)}, CannotTell},
		"one part unclear":   {[]inequality{below("", base, plus(9)), below("", base, plus(-1.3))}, CannotTell},
		"one part refuted":   {[]inequality{below("", base, plus(9)), below("", base, plus(-1.6))}, DidNotHold},
		"from too few seeds": {[]inequality{below("", base[:4], plus(99)[:4])}, CannotTell},
	} {
		if got := judge(name, c.parts...); got.Verdict != c.want {
			t.Errorf("got %+v, want %s", got, c.want)
		}
	}
}

func TestEveryStudyOpensWithItsClaims(t *testing.T) {
	for _, s := range All() {
		result, err := s.Run(t.Context(), Settings{Seeds: 2, Rounds: 10})
		if err != nil || len(result.Claims) == 0 {
			t.Errorf("%s: %d claims, %v", s.Name, len(result.Claims), err)
		}
	}
}

func TestKnowingEachVariancePays(t *testing.T) {
	_, regrets, err := rareLoud.section(t.Context(), Settings{Seed: 1, Seeds: fewestSeeds, Rounds: 150})
	if err != nil {
		t.Fatal(err)
	}
	if c := judge("", below("", regrets.of("adaoful", eachVariance), regrets.of("adaoful", boundOnly))); c.Verdict != Held {
		t.Errorf("got %+v", c)
	}
}
