package analysis

import (
	"math"

	"github.com/ballast-bandits/ballast/internal/analysis/accumulate"
	"github.com/ballast-bandits/ballast/internal/policytree"
)

const (
	// Rules choose among so many of the most played actions.
	maxRuleActions = 50
	// choosingShare of the rows choose the rules, and the rest measure them.
	choosingShare = 0.45
	// heldBytes bounds the rows that are in memory at once.
	heldBytes = 72 << 20
)

func ruleActions(d *accumulate.Design) int { return min(d.Survey.Candidates(), maxRuleActions) }

// RuleSums are a tree's rules, and what they earned on the rows that they were not grown on.
type RuleSums struct {
	Rules    []policytree.Rule
	Features []policytree.Importance
	// Measures compare each rule with the baseline on its own rows, and Overall all
	// of them on all the rows. Gain compares them with the fixed action Single.
	Measures []accumulate.Measure
	Overall  accumulate.PolicySums
	Gain     accumulate.Measure
	Single   int
}

// RuleSearch is an [Observer] that takes the rows in three stages. The first grow
// a tree. The next are held until they have confirmed it, and then measure what is
// left of it. So do any others, as they come.
type RuleSearch struct {
	design   *accumulate.Design
	actions  int // 0 if no rules are sought
	capacity int // of held
	held     []heldRow

	tree *policytree.Tree
	sums RuleSums // once the tree is confirmed
	// splitCluster chose the rules with some of its rows, so the rest measure nothing.
	splitCluster uint64
}

type heldRow struct {
	accumulate.Row
	bins []uint8
}

// Start implements [Observer].
func (x *RuleSearch) Start(fit *Fit) {
	d := fit.Design
	*x = RuleSearch{design: d}
	if actions := ruleActions(d); actions > 1 && len(d.Encoder.Columns) > 0 && !fit.Screening.Distrusts() {
		// A row has itself, its predictions, its scores and three tables of contrasts.
		x.actions, x.capacity = actions, heldBytes/(600+len(d.Encoder.Columns)+8*len(d.Survey.Fixed)*len(d.Outcomes)+32*actions)
	}
}

// Observe implements [Observer].
func (x *RuleSearch) Observe(r *accumulate.Row) {
	if x.actions == 0 {
		return
	}
	if len(x.held) == x.capacity || x.tree == nil && r.StartsUnit && float64(len(x.held)) >= choosingShare*float64(x.design.Survey.Rows) {
		if x.tree == nil && !r.StartsUnit {
			x.splitCluster = r.Cluster
		}
		x.advance()
	}
	switch {
	case r.Cluster != 0 && r.Cluster == x.splitCluster:
	case x.sums.Rules != nil:
		x.measure(r, x.design.Encoder.Scheme.Encode(r.Context))
	default:
		x.held = append(x.held, heldRow{r.Light(), x.design.Encoder.Scheme.Encode(r.Context)})
	}
}

// Finish follows the last row.
func (x *RuleSearch) Finish() *RuleSums {
	x.advance()
	x.sums.endUnit()
	return &x.sums
}

// advance ends a stage.
func (x *RuleSearch) advance() {
	d, held := x.design, x.held
	x.held = nil
	if len(held) == 0 {
		return
	}
	rows := make([]policytree.Row, len(held))
	for i := range held {
		rows[i] = policytree.Row{Bins: held[i].bins, Scores: x.scores(&held[i].Row), Weight: held[i].Weight, Cluster: held[i].Cluster}
	}
	if x.tree == nil {
		x.tree = policytree.Grow(d.Encoder.Scheme, rows)
		return
	}
	x.tree.Confirm(rows)
	x.sums = RuleSums{Rules: x.tree.Rules(), Features: x.tree.Importances(), Overall: d.NewPolicySums(), Gain: d.NewMeasure(), Single: x.tree.BestAction()}
	for range x.sums.Rules {
		x.sums.Measures = append(x.sums.Measures, d.NewMeasure())
	}
	for i := range held {
		x.measure(&held[i].Row, held[i].bins)
	}
}

// scores says what each action would have earned on a row, where more is better.
// One that the row's stratum never tries gets the worst that the model expects of any.
func (x *RuleSearch) scores(r *accumulate.Row) []float64 {
	d, scores, worst := x.design, make([]float64, x.actions), math.Inf(1)
	for a := range scores {
		scores[a], worst = d.Oriented(d.Score(r, r.Always(a))), min(worst, d.Oriented(r.Predicted(a)[0]))
	}
	for a := range scores {
		if r.Offer.Has(a) && !d.Tries(r, a) {
			scores[a] = worst
		}
	}
	return scores
}

func (x *RuleSearch) measure(r *accumulate.Row, bins []uint8) {
	d, s, rule := x.design, &x.sums, x.tree.RuleOf(bins)
	if r.StartsUnit {
		s.endUnit()
	}
	own, baseline := r.Always(s.Rules[rule].Action), d.Play(r, d.Baseline)
	s.Measures[rule].Add(d, r, own, baseline)
	s.Overall.Add(d, r, own, baseline)
	s.Gain.Add(d, r, own, r.Always(s.Single))
}

func (s *RuleSums) endUnit() {
	for i := range s.Measures {
		s.Measures[i].EndUnit()
	}
	s.Overall.EndUnit()
	s.Gain.EndUnit()
}
