package policytree

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ballast-bandits/ballast/internal/analysis/allocate"
	"github.com/ballast-bandits/ballast/internal/analysis/binning"
	"github.com/ballast-bandits/ballast/internal/analysis/sqltext"
	"github.com/ballast-bandits/ballast/internal/core/feature"
)

func TestRulesWithinLimits(t *testing.T) {
	const n = 6000
	fifth := allocate.Constraints{Shares: map[string]float64{"coupon": 0.2}}
	for _, c := range []struct {
		name   string
		limits allocate.Constraints
		lift   func(visitor) float64
		best   float64 // the gain for each row
		sql    string
	}{
		{"a smooth lift", fifth, func(v visitor) float64 { return 10 * v.income }, 1.8, "WHEN income > 0.8"},
		{"a budget", allocate.Constraints{Costs: map[string]float64{"coupon": 2}, Budget: new(0.4 * n)}, func(v visitor) float64 { return 10 * v.income }, 1.8, "WHEN income > 0.8"},
		{"one lift for all", fifth, func(visitor) float64 { return 3 }, 0.6, "WHEN random() < 0.2 THEN 'coupon'\n  WHEN TRUE THEN 'none'"},
		{"too large a segment", fifth, func(v visitor) float64 { return map[string]float64{"phone": 8}[v.device] + 2 }, 2, "device = 'phone' AND random() < 0."},
		{"a cap that does not bind", allocate.Constraints{Shares: map[string]float64{"coupon": 0.9}}, func(v visitor) float64 { return 10*v.income - 7 }, 0.45, "WHEN income > 0."},
	} {
		random := rand.New(rand.NewPCG(1, 2))
		contexts, lifts, rows := make([]*feature.Set, n), make([]float64, n), make([]Row, n)
		for i := range contexts {
			v, context := drawVisitor(random)
			contexts[i], lifts[i] = context, c.lift(v)
		}
		scheme, names := binning.Fit(contexts, nil), []string{"none", "coupon"}
		for i := range rows {
			rows[i] = Row{Bins: scheme.Encode(contexts[i]), Scores: []float64{0, lifts[i] + 5*random.NormFloat64()}}
		}
		tree, _, err := Within(Limits{c.limits, names, n}, scheme, rows[:n/2], rows[n/2:])
		if err != nil {
			t.Fatal(err)
		}
		rules, share, gain := tree.Rules(), 0.0, 0.0
		for i, row := range rows {
			chance := rules[tree.RuleOf(row.Bins)].Shares(2)[1]
			share, gain = share+chance/n, gain+chance*lifts[i]/n
		}
		sql := tree.SQL(sqltext.Standard, names, 0)
		if share > math.Max(c.limits.Shares["coupon"], 0.2)+1e-9 || gain < 0.92*c.best || !strings.Contains(sql, c.sql) {
			t.Errorf("%s: a share of %v gains %v:\n%s", c.name, share, gain, sql)
		}
	}
}

func TestLimitsThatNoRuleCanMeet(t *testing.T) {
	limits := Limits{allocate.Constraints{Shares: map[string]float64{"a": 0.2, "b": 0.2}}, []string{"a", "b"}, 100}
	_, _, err := Within(limits, binning.Fit(nil, nil), []Row{{Scores: []float64{1, 2}}}, nil)
	if !strings.Contains(fmt.Sprint(err), "no allocation meets") {
		t.Errorf("got %v", err)
	}
}
