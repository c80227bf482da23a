package analysis

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

func requireNoVerdicts(t *testing.T, report *Report, culprit string) {
	t.Helper()
	for _, p := range report.Policies[1:] {
		if p.Verdict != stats.Unknown || !p.Withheld {
			t.Errorf("%+v", p)
		}
	}
	if !strings.Contains(report.Verdict, culprit) || !report.warns(culprit) || !report.Personalisation.Withheld || report.BestTwo.Verdict != stats.Unknown {
		t.Errorf("%s is not named, or there is a verdict: %+v", culprit, report)
	}
}

// Action 1 is worse by 1, and goes to the contexts that earn more.
func TestAChoiceByTheContextGetsNoVerdict(t *testing.T) {
	for _, c := range []struct{ blur, noise float64 }{{0, 1}, {3, 1}, {0, 0.01}} {
		text := csv(1, 3000, "x,other,action,reward", func(r *rand.Rand) string {
			x := r.NormFloat64()
			action := bit(x+c.blur*r.NormFloat64() > 0)
			return fmt.Sprintf("%.3f,%d,%d,%.3f", x, r.IntN(5), action, 5+8*x-float64(action)+c.noise*r.NormFloat64())
		})
		report := run(t, text, Config{Contenders: withLearner})
		requireNoVerdicts(t, report, `"x"`)
		if strings.Contains(report.Verdict, "other") {
			t.Error(report.Verdict)
		}
		if e := explain(t, text, Config{}); len(e.Rules) != 1 || e.Rules[0].Interval().Bounded() || !strings.Contains(e.Verdict, `"x"`) {
			t.Errorf("%+v", e)
		}
	}
}

// The rich site gives b more often, and alone offers c. No action is any better.
func TestStrataStandInForProbabilities(t *testing.T) {
	text := csv(2, 4000, "site,action,reward", func(r *rand.Rand) string {
		rich := r.IntN(2)
		return fmt.Sprintf("s%d,%c,%.3f", rich, []string{"aaab", "abbc"}[rich][r.IntN(4)], float64(1+4*rich)+r.NormFloat64())
	})
	requireNoVerdicts(t, run(t, text, Config{}), `"site"`)
	report := run(t, text, Config{Strata: []string{"site"}})
	if a, b := report.policy("always:a"), report.policy("always:b"); !a.holds(3) || !b.holds(3) || a.Withheld || !report.policy("always:c").Withheld {
		t.Errorf("%+v", report)
	}
	config := Config{Strata: []string{"shop"}}
	if _, err := Run(t.Context(), openText(t, text, &config), config); err == nil || !strings.Contains(err.Error(), `"shop"`) {
		t.Errorf("an unknown stratum gave %v", err)
	}
}

// The reward is the sum of two columns, of which "change" was computed from it.
// No one column gives the reward away, and the actions' means are 10 and 10.3.
func TestAColumnComputedFromTheReward(t *testing.T) {
	text := csv(3, 4000, "previous,change,action,probability,reward", func(r *rand.Rand) string {
		action, previous := r.IntN(2), 3*r.NormFloat64()
		reward := 10 + 0.3*float64(action) + r.NormFloat64()
		return fmt.Sprintf("%.3f,%.3f,%d,0.5,%.3f", previous, reward-previous, action, reward)
	})
	report := run(t, text, Config{Contenders: withLearner})
	if better := report.policy("always:1"); report.Estimator != stats.SNIPS || !better.holds(10.3) || better.Verdict != stats.Better ||
		!report.warns(`"change"`) || !report.policy("default").Withheld || !report.Personalisation.Withheld {
		t.Errorf("%+v", report)
	}
}

func TestColumnsThatEncodeTheAction(t *testing.T) {
	for _, probability := range []string{"probability", "constant"} {
		text := csv(4, 4000, "is_b,is_c,"+probability+",action,reward", func(r *rand.Rand) string {
			action := r.IntN(4)
			return fmt.Sprintf("%d,%d,0.25,%c,%.3f", bit(action == 1), bit(action == 2), 'a'+action, float64(1+action)*logNormal(r, 0.5))
		})
		report := run(t, text, Config{})
		if a := report.policy("always:a"); math.Abs(float64(a.Value)-1) > 0.05 || a.Verdict == stats.Better || !report.warns(`"is_b"`) || !report.warns(`"is_c"`) {
			t.Errorf("%s: %+v", probability, report)
		}
	}
}

// A bandit's log is far from balanced, and its probabilities say how.
func TestSoundLogsRaiseNoAlarm(t *testing.T) {
	for seed, least := range []float64{0.5, 0.1, 0.01, 0.0002} {
		report := run(t, csv(uint64(seed), 3000, "x,action,probability,reward", func(r *rand.Rand) string {
			x := r.NormFloat64()
			action, probability := bit(x > 0), 1-least
			if r.Float64() < least {
				action, probability = 1-action, least
			}
			return fmt.Sprintf("%.3f,%d,%v,%.3f", x, action, probability, 5+3*x*float64(action)+r.NormFloat64())
		}), Config{Contenders: withLearner})
		if report.Estimator != stats.CatoniDR {
			t.Errorf("exploring %v: %q", least, report.Warnings)
		}
	}
}

func TestWhatIsListedChangesNoFinding(t *testing.T) {
	text := csv(5, 3600, "action,reward", func(r *rand.Rand) string {
		action := r.IntN(18)
		return fmt.Sprintf("%d,%.3f", action, 0.025*float64(action)+r.NormFloat64())
	})
	all := run(t, text, Config{Top: 18})
	for _, top := range []int{1, 17} {
		some := run(t, text, Config{Top: top})
		if some.Verdict != all.Verdict || !reflect.DeepEqual(some.Warnings, all.Warnings) || some.Unlisted != 18-top || fmt.Sprint(some.Policies) != fmt.Sprint(all.Policies[:2+top]) {
			t.Errorf("--top %d gives %+v, and all %+v", top, some, all)
		}
	}
}

func TestClickRatesStayInRange(t *testing.T) {
	text := csv(6, 3000, "x,action,probability,reward", func(r *rand.Rand) string {
		action, probability := 0, 0.99
		if r.IntN(100) == 0 {
			action, probability = 1+r.IntN(3), []float64{0.01, 0.00001}[r.IntN(2)]
		}
		return fmt.Sprintf("%.2f,%d,%v,%d", r.NormFloat64(), action, probability, bit(r.IntN(20) == 0))
	})
	for _, estimator := range []stats.Estimator{stats.CatoniDR, stats.DR, stats.IPS} {
		for _, p := range run(t, text, Config{Estimator: estimator}).Policies {
			if ends := (stats.Interval{Low: float64(p.Low), High: float64(p.High)}); p.Value < 0 || p.Value > 1 || ends.Bounded() && (p.Low < 0 || p.High > 1) {
				t.Errorf("%s: %+v", estimator, p)
			}
		}
	}
}

// Untamed, the one row of weight 100,000 would add 100 to b's value.
func TestOneTinyProbabilityIsTamed(t *testing.T) {
	text := append(csv(7, 1000, "action,probability,reward", func(r *rand.Rand) string {
		return fmt.Sprintf("%c,0.5,%.3f", 'a'+r.IntN(2), 0.1*r.NormFloat64())
	}), "b,0.00001,1\n"...)
	if b := run(t, text, Config{}).policy("always:b"); math.Abs(float64(b.Value)) > 0.05 || b.Verdict != stats.Unknown {
		t.Errorf("%+v", b)
	}
}

func TestARarePlayClaimsNoPrecision(t *testing.T) {
	common := csv(8, 1000, "action,probability,reward", func(r *rand.Rand) string { return fmt.Sprintf("a,0.999,%.3f", 1+r.NormFloat64()) })
	for _, rare := range []string{"b,0.001,0.567\n", "b,0.001,0.567\nb,0.001,0.568\nb,0.001,0.566\n"} {
		for _, estimator := range []stats.Estimator{stats.SNIPS, stats.CatoniDR} {
			if b := run(t, append(common[:len(common):len(common)], rare...), Config{Estimator: estimator}).policy("always:b"); !b.holds(1) {
				t.Errorf("%s: %+v", estimator, b)
			}
		}
	}
}

func TestTheTableAgreesWithItself(t *testing.T) {
	text := append(csv(9, 4000, "action,reward", func(r *rand.Rand) string {
		action := r.IntN(2)
		return fmt.Sprintf("%c,%.2f", 'a'+action, float64(27+4*action)*logNormal(r, 0.8))
	}), "a,40000\n"...)
	report := run(t, text, Config{})
	logged, a, b := report.Policies[0], report.policy("always:a"), report.policy("always:b")
	if logged.Value < min(a.Value, b.Value) || logged.Value > max(a.Value, b.Value) || !report.warns("The plain mean of the logged rewards is") {
		t.Errorf("%+v", report)
	}
	for _, p := range report.Policies {
		if math.Abs(float64(p.Value-logged.Value-p.Lift)) > 1e-9 || p.Lift < p.LiftLow || p.Lift > p.LiftHigh {
			t.Errorf("%+v beside a logged value of %v", p, logged.Value)
		}
	}
}

func TestTheHeadlineNamesATie(t *testing.T) {
	text := csv(10, 3000, "action,reward", func(r *rand.Rand) string {
		action := r.IntN(3)
		return fmt.Sprintf("%c,%.3f", 'A'+action, []float64{2, 2, 1}[action]*logNormal(r, 0.7))
	})
	report := run(t, text, Config{})
	if v := report.Verdict; !strings.Contains(v, "always:A") || !strings.Contains(v, "always:B") || strings.Contains(v, "always:C") || report.BestTwo.Verdict != stats.Unknown {
		t.Errorf("%+v", report)
	}
}

func TestRoundingIsNoInterval(t *testing.T) {
	text := []byte("action,reward\n" + strings.Repeat("a,0.1\nb,0.7\nc,0.3\nb,0.2\na,0.9\nc,0.6\n", 100))
	if p := run(t, text, Config{Estimator: stats.IPS}).policy("uniform"); p.Lift != 0 || p.LiftLow != 0 || p.LiftHigh != 0 || p.Verdict != stats.Same {
		t.Errorf("%+v", p)
	}
}

// The lift is 0.02 and its standard error 0.5/√1000, so a test finds it four
// times in five with (2.8 × 0.5 / 0.02)² = 4,900 rows.
func TestNotEnoughDataSaysHowMuchMore(t *testing.T) {
	text := []byte("action,reward\n" + strings.Repeat("a,0.5\nb,0.54\na,1.5\nb,1.54\n", 250))
	report := run(t, text, Config{Estimator: stats.SNIPS})
	if more := report.policy("always:b").MoreRows; more < 3900 || more > 4000 || !strings.Contains(report.Verdict, "more rows") {
		t.Errorf("%v: %s", more, report.Verdict)
	}
}

// A bandit gives b to phones and c to the rest, which is best, and a to a
// holdout. It hardly ever tries anything else.
func TestABanditsLogNamesNoBestAmongWhatItSeldomTried(t *testing.T) {
	for name, second := range map[string]string{"one measured": "", "two measured": "d"} {
		text := csv(3, 4000, "device,action,probability,reward", func(r *rand.Rand) string {
			device, action, probability, mean := "phone", "b", 0.5, 3.0
			if r.IntN(2) == 0 {
				device, action = "desktop", "c"
			}
			if r.IntN(2) == 0 {
				action, mean = "a", 1
				if second != "" {
					probability = 0.25
					if r.IntN(2) == 0 {
						action, mean = second, 0.5
					}
				}
			}
			return fmt.Sprintf("%s,%s,%v,%.3f", device, action, probability, mean*logNormal(r, 0.7))
		})
		report := run(t, text, Config{})
		said := report.BestAction()
		if len(report.Unmeasured) != 2 || !strings.Contains(said, "cannot be told") || strings.Contains(said, "two best actions") || !report.Personalisation.Withheld {
			t.Errorf("%s: %q, with %+v", name, said, report.Personalisation)
		}
		if two := report.BestTwo; (two != nil) != (second != "") || two != nil && (two.First != "always:a" || two.Second != "always:d") {
			t.Errorf("%s: the best two are %+v", name, two)
		}
		if verdict := explain(t, text, Config{}).Verdict; !strings.Contains(verdict, "cannot be told") || strings.Contains(verdict, "two best actions") {
			t.Errorf("%s: explain says %q", name, verdict)
		}
	}
}
