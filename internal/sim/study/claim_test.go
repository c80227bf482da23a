package study

import (
	"strings"
	"testing"
)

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
		"clearly below":        {[]inequality{below("", base, plus(1.3))}, Held},
		"barely below":         {[]inequality{below("", base, plus(1.2))}, CannotTell},
		"clearly above":        {[]inequality{below("", base, plus(-1.3))}, DidNotHold},
		"within a factor":      {[]inequality{below("", base, plus(-1.3)).times(2)}, Held},
		"equal":                {[]inequality{below("", base, base)}, CannotTell},
		"one part unclear":     {[]inequality{below("", base, plus(9)), below("", base, plus(-1.3))}, CannotTell},
		"one part refuted":     {[]inequality{below("", base, plus(9)), below("", base, plus(-1.6))}, DidNotHold},
		"its case occurred":    {[]inequality{below("", base, plus(9)).given("", []float64{1, 2, 1, 0, 0})}, Held},
		"its case was rare":    {[]inequality{below("", base, plus(9)).given("", []float64{9, 9, 0, 0, 0})}, CannotTell},
		"nor is it refuted so": {[]inequality{below("", base, plus(-9)).given("", make([]float64, 5))}, CannotTell},
		"from too few seeds":   {[]inequality{below("", base[:4], plus(99)[:4])}, CannotTell},
	} {
		if got := judge(name, c.parts...); got.Verdict != c.want {
			t.Errorf("got %+v, want %s", got, c.want)
		}
	}
}

func TestEvidenceGivesTheInterval(t *testing.T) {
	got := judge("", below("", []float64{10, 20, 30, 40, 50}, []float64{10, 20, 31, 42, 52}))
	if want := "30 against 31, a difference of -2.24 to +0.242"; got.Verdict != CannotTell || got.Evidence != want {
		t.Errorf("got %+v, want %q", got, want)
	}
}

func TestAShortenedRunGivesNoVerdict(t *testing.T) {
	short := lowerBoundStudy
	for _, full := range []int{64, 65} {
		short.Rounds = full
		result, err := short.Run(t.Context(), Settings{Seed: 1, Seeds: fewestSeeds, Rounds: 64})
		if err != nil {
			t.Fatal(err)
		}
		first, shortened := result.Claims[0], full > 64
		if result.Shortened != shortened || (result.Verdicts[CannotTell] == len(result.Claims)) != shortened ||
			strings.Contains(first.Evidence, "it held over 64 rounds") != shortened {
			t.Errorf("64 rounds of %d gave %v, and %+v", full, result.Verdicts, first)
		}
	}
}

func TestRangeCannotTellOfRewardsThatWereNotDrawn(t *testing.T) {
	short := rangeStudy
	short.Rounds = 40
	result, err := short.Run(t.Context(), Settings{Seed: 1, Seeds: fewestSeeds})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range result.Claims {
		if rare := strings.Contains(c.Claim, "R = "); rare != strings.Contains(c.Evidence, "runs drew") || rare && c.Verdict != CannotTell {
			t.Errorf("got %+v", c)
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
