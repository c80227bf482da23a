package analysis

import (
	"math"

	"github.com/ballast-bandits/ballast/internal/analysis/accumulate"
	"github.com/ballast-bandits/ballast/internal/analysis/binning"
	"github.com/ballast-bandits/ballast/internal/analysis/policytree"
	"github.com/ballast-bandits/ballast/internal/analysis/sqltext"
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
	SQL      SQL
	// Parts compare each action of each rule with the baseline on the rule's rows, and
	// Overall all of them on all the rows. Gain compares them with the best that
	// ignores the context, which is Blind: the chance of each fixed action.
	Parts   []Part
	Overall accumulate.PolicySums
	Gain    accumulate.Measure
	Blind   []float64
	// Curve has a rung for each budget, if actions have costs or limits.
	Curve []Rung
}

// SQL is the rules as one CASE expression. The two differ only if a column's name needs quotes.
type SQL struct {
	Standard string `json:"sql"`
	Spark    string `json:"spark_sql"`
}

// Part is the action of a rule, or under limits one of its actions.
type Part struct {
	Rule, Action int
	Portion      float64 // of the rule's rows
	Measure      accumulate.Measure
}

// RuleSearch is an [Observer] that takes the rows in three stages. The first grow
// a tree. The next are held until they have confirmed it, and then measure what is
// left of it. So do any others, as they come.
type RuleSearch struct {
	design   *accumulate.Design
	scheme   *binning.Scheme
	limits   policytree.Limits
	climber  *climber
	actions  int // 0 if no rules are sought
	capacity int // of held
	held     []heldRow

	grownOn []policytree.Row // until the tree is confirmed
	tree    *policytree.Tree
	err     error
	sums    RuleSums // once the tree is confirmed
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
	*x = RuleSearch{design: d, scheme: d.Encoder.Scheme, climber: newClimber(fit)}
	if fit.Screening.Distrusts() {
		x.scheme = new(binning.Scheme)
	}
	actions := ruleActions(d)
	if d.IsLimited() { // even one rule for everyone must keep to them
		actions = max(actions, d.Spending.Spare+1)
		x.limits = policytree.Limits{Constraints: fit.constraints, Actions: d.FixedNames(actions), Rows: fit.Decisions}
	}
	if d.IsLimited() || actions > 1 && len(x.scheme.Columns) > 0 {
		// A row has itself, its predictions, its scores and three tables of contrasts.
		x.actions, x.capacity = actions, heldBytes/(600+len(d.Encoder.Columns)+8*len(d.Survey.Fixed)*len(d.Outcomes)+32*actions)
	}
}

// Observe implements [Observer].
func (x *RuleSearch) Observe(r *accumulate.Row) {
	if x.climber != nil {
		x.climber.observe(r)
	}
	if x.actions == 0 || x.err != nil {
		return
	}
	if len(x.held) == x.capacity || !x.hasGrown() && r.StartsUnit && float64(len(x.held)) >= choosingShare*float64(x.design.Survey.Rows) {
		if !x.hasGrown() && !r.StartsUnit {
			x.splitCluster = r.Cluster
		}
		x.advance()
	}
	switch {
	case r.Cluster != 0 && r.Cluster == x.splitCluster:
	case x.sums.Rules != nil:
		x.measure(r, x.scheme.Encode(r.Context))
	default:
		x.held = append(x.held, heldRow{r.Light(), x.scheme.Encode(r.Context)})
	}
}

// Finish follows the last row.
func (x *RuleSearch) Finish() (*RuleSums, error) {
	x.advance()
	x.sums.endUnit()
	if x.climber != nil {
		x.climber.endUnit()
		x.sums.Curve = x.climber.rungs
	}
	return &x.sums, x.err
}

func (x *RuleSearch) hasGrown() bool { return x.grownOn != nil || x.tree != nil }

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
	if !x.hasGrown() {
		x.grownOn = rows
		return
	}
	blind, otherwise := x.confirm(rows)
	if x.err != nil {
		return
	}
	x.sums = RuleSums{Rules: x.tree.Rules(), Features: x.tree.Importances(), Overall: d.NewPolicySums(), Gain: d.NewMeasure(), Blind: blind}
	names := d.FixedNames(x.actions)
	x.sums.SQL = SQL{x.tree.SQL(sqltext.Standard, names, otherwise), x.tree.SQL(sqltext.Spark, names, otherwise)}
	for i, rule := range x.sums.Rules {
		for action, portion := range rule.Shares(x.actions) {
			if portion > 0 {
				x.sums.Parts = append(x.sums.Parts, Part{i, action, portion, d.NewMeasure()})
			}
		}
	}
	for i := range held {
		x.measure(&held[i].Row, held[i].bins)
	}
}

// confirm sets the tree. It returns the best policy that ignores the context, and
// the action for a row that meets no rule.
func (x *RuleSearch) confirm(fresh []policytree.Row) (blind []float64, otherwise int) {
	grownOn := x.grownOn
	x.grownOn = nil
	if x.design.IsLimited() {
		x.tree, blind, x.err = policytree.Within(x.limits, x.scheme, grownOn, fresh)
		return blind, x.design.Spending.Spare
	}
	x.tree = policytree.Grow(x.scheme, grownOn)
	x.tree.Confirm(fresh)
	return policytree.Rule{Action: x.tree.BestAction()}.Shares(x.actions), x.tree.BestAction()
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
	own, baseline := r.Among(s.Rules[rule].Shares(x.actions)), d.Play(r, d.Baseline)
	for i := range s.Parts {
		if part := &s.Parts[i]; part.Rule == rule {
			part.Measure.Add(d, r, r.Always(part.Action), baseline)
		}
	}
	s.Overall.Add(d, r, own, baseline)
	s.Gain.Add(d, r, own, r.Among(s.Blind))
}

func (s *RuleSums) endUnit() {
	for i := range s.Parts {
		s.Parts[i].Measure.EndUnit()
	}
	s.Overall.EndUnit()
	s.Gain.EndUnit()
}
