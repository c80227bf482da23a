package policytree

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-bandits/ballast/internal/analysis/binning"
	"github.com/ballast-bandits/ballast/internal/core/feature"
)

var studyLogs = flag.Int("logs", 3, "how many logs TestNoisyScores simulates for each world")

type visitor struct {
	age, income float64
	device      string
}

func drawVisitor(random *rand.Rand) (visitor, *feature.Set) {
	v := visitor{float64(18 + random.IntN(48)), random.Float64(), []string{"phone", "tablet", "desktop"}[random.IntN(3)]}
	var b feature.Builder
	_, _ = b.Number("age", v.age), b.Number("income", v.income) // both finite
	b.Category("device", v.device)
	for _, name := range []string{"n1", "n2", "n3"} {
		_ = b.Number(name, random.NormFloat64())
	}
	return v, b.Set()
}

func prefer(second bool) []float64 {
	if second {
		return []float64{1, 2}
	}
	return []float64{1.4, 1}
}

func TestDescribe(t *testing.T) {
	for _, c := range []struct {
		scores func(visitor) []float64
		want   []string
	}{
		{func(v visitor) []float64 { return []float64{v.age, 2 * v.age} }, []string{"everyone: 1"}},
		{func(visitor) []float64 { return []float64{3, 3} }, []string{"everyone: 0"}},
		{func(v visitor) []float64 { return []float64{55.5, v.age} }, []string{"age <= 55: 0", "age > 55: 1"}},
		{
			func(v visitor) []float64 { return prefer(v.age > 41 && v.device == "phone") },
			[]string{"device != phone: 0", "device = phone and age <= 41: 0", "device = phone and age > 41: 1"},
		},
		{
			func(v visitor) []float64 { return prefer(v.age > 41 != (v.income > 0.5)) },
			[]string{"income <= 0.5 and age <= 41: 0", "income <= 0.5 and age > 41: 1", "income > 0.5 and age <= 41: 1", "income > 0.5 and age > 41: 0"},
		},
	} {
		random := rand.New(rand.NewPCG(1, 2))
		contexts, scores := make([]*feature.Set, 3000), make([][]float64, 3000)
		for i := range contexts {
			v, context := drawVisitor(random)
			contexts[i], scores[i] = context, c.scores(v)
		}
		var got []string
		share := 0.0
		for _, rule := range Describe(contexts, scores) {
			got, share = append(got, fmt.Sprintf("%s: %d", rule.When, rule.Action)), share+rule.Share
		}
		slices.Sort(got)
		if !slices.Equal(got, c.want) || math.Abs(share-1) > 1e-9 {
			t.Errorf("got %q with a share of %v, want %q", got, share, c.want)
		}
	}
}

func TestRulesThatDifferInNothingButTheirSideAreJoined(t *testing.T) {
	first := binning.Set{}.With(1)
	fork := func(column int, yes, no *node) *node {
		return &node{split: split{column: column, bins: first}, yes: yes, no: no}
	}
	leaf := func(action int) *node { return &node{action: action, share: 0.25} }
	tree := treeOfTwoFeatures()
	tree.setRoot(fork(0, fork(1, leaf(0), leaf(1)), fork(1, leaf(0), leaf(2))))
	if len(tree.regions) != 3 || tree.regions[0].share != 0.5 || tree.RuleOf([]uint8{2, 1}) != 0 || tree.regions[tree.RuleOf([]uint8{2, 2})].action != 2 {
		t.Errorf("%+v", tree.regions)
	}
}

// treeOfTwoFeatures returns an empty tree that has seen each mix of their two categories.
func treeOfTwoFeatures() *Tree {
	var contexts []*feature.Set
	for range 50 {
		for _, x := range []string{"a", "b"} {
			for _, y := range []string{"a", "b"} {
				var b feature.Builder
				b.Category("x", x)
				b.Category("y", y)
				contexts = append(contexts, b.Set())
			}
		}
	}
	tree := &Tree{scheme: binning.Fit(contexts, nil)}
	for _, context := range contexts {
		tree.see([]Row{{Bins: tree.scheme.Encode(context)}})
	}
	return tree
}

func TestAFeatureThatNoRuleUsesHasNoImportance(t *testing.T) {
	fork := func(column int, yes, no *node) *node {
		return &node{split: split{column, binning.Set{}.With(1), 1}, yes: yes, no: no}
	}
	tree := treeOfTwoFeatures()
	tree.setRoot(fork(0, fork(1, &node{}, &node{action: 1}), fork(1, &node{}, &node{action: 1})))
	if got := tree.Importances(); !slices.Equal(got, []Importance{{tree.scheme.Columns[1].Name, 1}}) {
		t.Errorf("%+v", got)
	}
}

// In each world the largest difference is not where the best action changes,
// so the first split is one that the rules should not show.
func TestRulesSayNothingTwice(t *testing.T) {
	cities := []string{"Berlin", "Bonn", "Hamburg", "Lyon", "Nice", "Paris"}
	for name, c := range map[string]struct {
		scores func(age, city int) []float64
		want   []string
	}{
		"neighbouring ranges": {
			func(age, _ int) []float64 {
				return [][]float64{{0, 1, -9}, {1, 0, -9}, {1, 0, 0}, {0, 0, 1}}[(age-20)/10]
			},
			[]string{"age <= 29: 1", "age > 29 and age <= 49: 0", "age > 49: 2"},
		},
		"a city and its country": {
			func(_, city int) []float64 {
				return [][]float64{{0, 1, -9}, {1, 0, -9}, {1, 0, -9}, {0, 0, 1}, {0, 0, 1}, {0, 0, 1}}[city]
			},
			[]string{"city = Berlin: 1", "country = DE and city != Berlin: 0", "country = FR: 2"},
		},
	} {
		random := rand.New(rand.NewPCG(1, 2))
		contexts, scores := make([]*feature.Set, 3000), make([][]float64, 3000)
		for i := range contexts {
			var b feature.Builder
			age, city := 20+random.IntN(40), random.IntN(len(cities))
			_ = b.Number("age", float64(age)) // which is finite
			b.Category("country", []string{"DE", "FR"}[city/3])
			b.Category("city", cities[city])
			contexts[i], scores[i] = b.Set(), c.scores(age, city)
		}
		var got []string
		for _, rule := range Describe(contexts, scores) {
			got = append(got, fmt.Sprintf("%s: %d", rule.When, rule.Action))
		}
		slices.Sort(got)
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// greedyTree is the usual policy tree: each split is the one that most raises
// the plain total of the scores, with nothing clipped or pruned.
func (g *grower) greedyTree(rows []int, depth int) *node {
	n, most := &node{action: g.firm.bestAction(rows)}, math.Inf(-1)
	for column := 0; column < len(g.scheme.Columns) && depth > 0; column++ {
		h := g.histogram(column, rows)
		try := func(bins binning.Set, side *tally) {
			rest := floats.SubTo(make([]float64, g.firm.actions), h.total.contrasts, side.contrasts)
			if total := floats.Max(side.contrasts) + floats.Max(rest); total > most && min(side.rows, len(rows)-side.rows) >= g.minLeaf {
				n.split, most = split{column: column, bins: bins}, total
			}
		}
		h.thresholds(try)
		if !g.scheme.Columns[column].Ordered() {
			for bin := range h.bins {
				try(binning.Set{}.With(bin), h.sum(binning.Set{}.With(bin)))
			}
		}
	}
	if !math.IsInf(most, 0) {
		yes, no := g.firm.partition(rows, n.split)
		n.yes, n.no = g.greedyTree(yes, depth-1), g.greedyTree(no, depth-1)
	}
	return n
}

// noisyTree grows and confirms a tree on an experiment's inverse propensity
// scores, and returns it with what it truly earns over the best single action.
// It also returns that gain for a greedy tree of depth 2, grown on all the rows.
func noisyTree(seed uint64, means func(visitor) []float64, noise func(*rand.Rand) float64) (tree *Tree, gain, greedyGain float64) {
	const n = 30000
	random := rand.New(rand.NewPCG(seed, 7))
	contexts, rows, truths := make([]*feature.Set, n), make([]Row, n), make([]Row, n)
	for i := range rows {
		v, context := drawVisitor(random)
		contexts[i], truths[i].Scores = context, means(v)
		scores := make([]float64, len(truths[i].Scores))
		action := random.IntN(len(scores))
		scores[action] = float64(len(scores)) * (truths[i].Scores[action]*noise(random) - 1)
		rows[i].Scores = scores
	}
	scheme := binning.Fit(contexts[:5000], nil)
	for i := range rows {
		rows[i].Bins = scheme.Encode(contexts[i])
	}
	tree = Grow(scheme, rows[:n/2])
	tree.Confirm(rows[n/2:])
	rules, truth := tree.Rules(), newTable(truths)
	best := truth.bestAction(truth.all())
	greedy := (&grower{scheme: scheme, firm: newTable(rows), minLeaf: n / 100}).greedyTree(truth.all(), 2)
	for i, row := range rows {
		greedyGain += (truths[i].Scores[greedy.leafOf(row.Bins).action] - truths[i].Scores[best]) / n
		gain += (truths[i].Scores[rules[tree.RuleOf(row.Bins)].Action] - truths[i].Scores[best]) / n
	}
	return tree, gain, greedyGain
}

func TestNoisyScores(t *testing.T) {
	logNormal := func(r *rand.Rand) float64 { return math.Exp(1.5*r.NormFloat64() - 1.125) }
	pareto := func(r *rand.Rand) float64 { return math.Exp(r.ExpFloat64()/1.5) / 3 }
	for _, c := range []struct {
		name    string
		means   func(visitor) []float64
		noise   func(*rand.Rand) float64
		feature string
	}{
		{"no difference", func(v visitor) []float64 { return []float64{v.age / 40, v.age / 40} }, pareto, ""},
		{"one is best for all", func(v visitor) []float64 { return []float64{v.income, 1.2 * v.income, v.income} }, logNormal, ""},
		{"a segment, log-normal", func(v visitor) []float64 { return prefer(v.age > 50) }, logNormal, "age"},
		{"a segment, Pareto", func(v visitor) []float64 { return prefer(v.device == "phone") }, pareto, "device"},
	} {
		right, gains, greedyGains := 0, 0.0, 0.0
		for seed := range *studyLogs {
			tree, gain, greedyGain := noisyTree(uint64(seed), c.means, c.noise)
			if features := append(tree.Importances(), Importance{}); features[0].Name == c.feature {
				right++
			}
			gains, greedyGains = gains+gain, greedyGains+greedyGain
		}
		t.Logf("%s: right in %d of %d, with a mean gain of %.3f (greedy %.3f)", c.name, right, *studyLogs, gains/float64(*studyLogs), greedyGains/float64(*studyLogs))
		if 10*right < 9**studyLogs {
			t.Errorf("%s: too seldom right", c.name)
		}
	}
}

// The second action usually earns more on phones, but its rare losses there
// outweigh that. Clipping alone would hide them.
func TestRareLossesCount(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	contexts, rows := make([]*feature.Set, 8000), make([]Row, 8000)
	phones := 0
	for i := range rows {
		v, context := drawVisitor(random)
		contexts[i], rows[i].Scores = context, prefer(v.device == "phone")
		if v.device == "phone" {
			phones++
			if phones%500 == 0 {
				rows[i].Scores[1] = -2000
			}
		}
	}
	scheme := binning.Fit(contexts, nil)
	for i := range rows {
		rows[i].Bins = scheme.Encode(contexts[i])
	}
	tree := Grow(scheme, rows[:4000])
	tree.Confirm(rows[4000:])
	if len(tree.Rules()) != 1 {
		t.Errorf("got %+v", tree.Rules())
	}
}
