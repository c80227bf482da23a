package metric

import (
	"math"
	"testing"

	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

func TestGuardrailsAreReadAndWritten(t *testing.T) {
	for text, want := range map[string]string{
		"returned<=+2%":                "returned<=+2%",
		" net margin >= -0.5 ":         "net margin>=-0.5",
		"returned / orders < 7 %":      "returned/orders<=+7%",
		"latency<=1e3":                 "latency<=+1000",
		"returned":                     "",
		"returned=2":                   "",
		"<=2":                          "",
		"a/<=2":                        "",
		"a/b/c<=2":                     "",
		"returned<=two":                "",
		"returned<=NaN":                "",
		"returned<=2% and margin>=-1%": "",
	} {
		g, err := ParseGuardrail(text)
		if (err != nil) != (want == "") || err == nil && g.String() != want {
			t.Errorf("%q gave %v and %v, want %q", text, g, err, want)
		}
	}
}

func TestAGuardrailHoldsOnlyOnEvidence(t *testing.T) {
	lift, relative := stats.Interval{Mean: 2, Low: 1, High: 3}, stats.Interval{Mean: 0.02, Low: 0.01, High: 0.03}
	for text, want := range map[string]Status{
		"x<=4": Holds, "x<=2": Unknown, "x<=0.5": Broken, "x>=0.5": Holds, "x>=2": Unknown, "x>=4": Broken,
		"x<=4%": Holds, "x<=2%": Unknown, "x<=0.5%": Broken, "x>=0%": Holds,
	} {
		g, err := ParseGuardrail(text)
		if got := g.Judge(lift, relative); err != nil || got != want {
			t.Errorf("%s: %s, want %s (%v)", text, got, want, err)
		}
		if none := stats.Unbounded(math.NaN()); g.Judge(none, none) != Unknown {
			t.Errorf("%s is judged without an interval", text)
		}
	}
}
