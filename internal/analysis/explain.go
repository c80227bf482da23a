package analysis

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast/internal/binning"
	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/internal/policytree"
	"github.com/ballast-bandits/ballast/internal/report"
	"github.com/ballast-bandits/ballast/internal/stats"
	"github.com/ballast-bandits/ballast/ope"
)

const (
	// Rules choose among so many of the most played actions.
	maxRuleActions = 50
	// choosingShare of the rows choose the rules, and the rest measure them.
	choosingShare = 0.45
	// heldBytes bounds the rows that are in memory at once.
	heldBytes = 48 << 20
)

// Explanation is who should get what, in the shape of `ballast explain --json`.
type Explanation struct {
	Basis
	Rules    []Rule                  `json:"rules"`
	Features []policytree.Importance `json:"features"`
	Verdict  string                  `json:"verdict"`
	// Answer and Evidence are the two parts of Verdict.
	Answer, Evidence string `json:"-"`
	// Gain compares the rules with the best single action, if there are several.
	Gain *Personalisation `json:"gain"`
	// MeasuredRows are those that the rules' figures come from.
	MeasuredRows int      `json:"measured_rows"`
	Warnings     []string `json:"warnings"`
}

// Rule gives an action to a share of the rows. Its value and its lift over the
// baseline are means over those rows.
type Rule struct {
	When   string       `json:"when"`
	Action string       `json:"action"`
	Share  stats.Number `json:"share"`
	Value  stats.Number `json:"value"`
	Difference
}

// Explain reads log to its end, and finds a few rules for whom to give what.
func Explain(ctx context.Context, log *logs.Log, config Config) (*Explanation, error) {
	d := newDataset(log, config)
	defer d.close()
	if err := d.read(ctx); err != nil {
		return nil, err
	}
	if err := d.examine(ctx); err != nil {
		return nil, err
	}
	if len(d.fixed) == 0 {
		return nil, fmt.Errorf("%s: no action is offered twice, so no rule could name one", log.Name())
	}
	r, err := newReplay(d)
	if err != nil {
		return nil, err
	}
	x := newExplainer(r)
	if err := r.run(ctx, x.observe); err != nil {
		return nil, err
	}
	if err := x.advance(); err != nil {
		return nil, err
	}
	return x.conclude(), nil
}

// explainer takes the rows of a replay in three stages. The first grow a tree.
// The next are held until they have confirmed it, and then measure what is left
// of it. So do any others, as they come.
type explainer struct {
	*replay
	scheme   *binning.Scheme
	actions  int
	capacity int // of held
	held     []heldRow

	tree     *policytree.Tree
	rules    []policytree.Rule // once confirmed
	measures []ruleMeasure
	gain     *ope.Evaluation
	measured int
	// splitCluster chose the rules with some of its rows, so the rest measure nothing.
	splitCluster uint64
}

type heldRow struct {
	base     ope.Row
	bins     []uint8
	plays    []play // of each action
	baseline play
}

type ruleMeasure struct {
	evaluation *ope.Evaluation
	weight     float64
}

func newExplainer(r *replay) *explainer {
	x := &explainer{replay: r, scheme: r.bin(r.hidden()), actions: min(r.candidates(), maxRuleActions)}
	// A row has its plays, its scores and three tables of contrasts.
	x.capacity = heldBytes / (200 + len(x.scheme.Columns) + 48*x.actions)
	return x
}

func (x *explainer) observe(s *scene) error {
	if x.actions < 2 || len(x.scheme.Columns) == 0 || x.distrustsContext() {
		return nil
	}
	if len(x.held) == x.capacity || x.tree == nil && s.startsUnit && float64(len(x.held)) >= choosingShare*float64(x.survey.rows) {
		if x.tree == nil && !s.startsUnit {
			x.splitCluster = s.Cluster
		}
		if err := x.advance(); err != nil {
			return err
		}
	}
	if s.Cluster != 0 && s.Cluster == x.splitCluster {
		return nil
	}
	row := heldRow{s.base(), x.scheme.Encode(s.Context), make([]play, x.actions), x.baseline.last}
	for a := range row.plays {
		row.plays[a] = s.always(a)
	}
	if x.rules != nil {
		return x.measure(&row)
	}
	x.held = append(x.held, row)
	return nil
}

// advance ends a stage.
func (x *explainer) advance() error {
	held := x.held
	if x.held = nil; len(held) == 0 {
		return nil
	}
	rows := make([]policytree.Row, len(held))
	for i, row := range held {
		rows[i] = policytree.Row{Bins: row.bins, Scores: make([]float64, x.actions), Weight: row.base.Weight, Cluster: row.base.Cluster}
		for a, p := range row.plays {
			rows[i].Scores[a] = x.oriented(p.score(row.base, x.weightLimit))
		}
	}
	if x.tree == nil {
		x.tree = policytree.Grow(x.scheme, rows)
		return nil
	}
	x.tree.Confirm(rows)
	x.rules, x.gain = x.tree.Rules(), newEvaluation(x.estimator)
	for range x.rules {
		x.measures = append(x.measures, ruleMeasure{evaluation: newEvaluation(x.estimator)})
	}
	for i := range held {
		if err := x.measure(&held[i]); err != nil {
			return err
		}
	}
	return nil
}

func (x *explainer) measure(row *heldRow) error {
	rule := x.tree.RuleOf(row.bins)
	own, single := row.plays[x.rules[rule].Action], row.plays[x.tree.BestAction()]
	x.measured++
	x.measures[rule].weight += cmp.Or(row.base.Weight, 1)
	return cmp.Or(
		x.roster.add(x.measures[rule].evaluation, row.base, own, row.baseline),
		x.gain.AddAgainst(own.row(row.base, x.limit()), single.row(row.base, x.limit())),
	)
}

func (x *explainer) conclude() *Explanation {
	found := x.judgeAll()
	e := &Explanation{Basis: x.basis(), Features: []policytree.Importance{}}
	var doubted []*finding
	if len(x.rules) > 1 && !x.distrustsContext() {
		doubted = x.severalRules(e, found)
	}
	if e.Rules == nil {
		doubted = x.oneRule(e, found)
	}
	e.Verdict = strings.TrimSpace(e.Answer + " " + e.Evidence)
	e.Warnings = append([]string{}, slices.Concat(x.alarms(), x.log.Warnings(), x.assumptions(), x.doubts(doubted))...)
	if left := len(x.fixed) + x.unscored - x.actions; left > 0 {
		e.Warnings = append(e.Warnings, fmt.Sprintf("The %d least played actions were not considered for a rule of their own.", left))
	}
	return e
}

// severalRules reports the tree, if the log has the data for a verdict on it.
func (x *explainer) severalRules(e *Explanation, found findings) (judged []*finding) {
	single := found.fixed[slices.IndexFunc(found.fixed, func(f *finding) bool { return f.action.fixed == x.tree.BestAction() })]
	gain := x.judge(&entry{evaluation: x.gain}, single, 1)
	if !gain.enough {
		return nil
	}
	total := 0.0
	for _, m := range x.measures {
		total += m.weight
	}
	for i, rule := range x.rules {
		f := x.judge(&entry{name: fmt.Sprintf("rule %d", i+1), evaluation: x.measures[i].evaluation}, found.baseline, 1)
		judged = append(judged, f)
		e.Rules = append(e.Rules, Rule{rule.When, x.fixed[rule.Action].name, stats.Number(x.measures[i].weight / total), stats.Number(f.value.Mean), f.difference()})
	}
	e.Features, e.MeasuredRows, e.Gain = x.tree.Importances(), x.measured, &Personalisation{single.name, gain.difference()}
	names := make([]string, len(e.Features))
	for i, feature := range e.Features {
		names[i] = feature.Name
	}
	e.Answer = fmt.Sprintf("The best action depends on %s.", listFew(names))
	e.Evidence = fmt.Sprintf("On %s rows that they were not grown on, these %d rules have a lift over %s of %s.",
		report.Count(x.measured), len(e.Rules), single.name, e.Gain.inWords())
	if gain.verdict != stats.Better {
		e.Evidence += " They beat every single action in a one-sided test at 5%, but not by the wider margin of this interval: confirm them in a live test."
	}
	return judged
}

// oneRule reports the best fixed action, on all the rows. It was picked on those
// rows too, so its interval is one that holds for all the actions at once.
func (x *explainer) oneRule(e *Explanation, found findings) (judged []*finding) {
	best := *found.fixed[0]
	if best.entry == x.baseline {
		best.verdict = stats.Same
	} else if best.enough && best.verdict != stats.Same && len(x.fixed) > 1 {
		strict := resultOf(best.evaluation, stats.Bonferroni(len(x.fixed))).Lift
		best.lift, best.verdict = best.lift.Cover(stats.Interval(strict)), x.verdictOn(strict, false)
		x.tidy(&best)
	}
	e.Answer = fmt.Sprintf("No rule was found that beats giving everyone %s.", best.action.name)
	unmeasured := found.unmeasured()
	switch {
	case x.isConfounded():
		best.lift, e.Answer = stats.Unbounded(best.lift.Mean), x.refusal()
	case len(unmeasured) > 0:
		e.Answer = "Who should get what cannot be told: " + tooLittleOn(unmeasured)
		if best.isMeasured() {
			e.Answer += fmt.Sprintf(" The rule shown, %s for everyone, is only the best of what it can measure.", best.action.name)
		}
	case x.distrustsContext():
		e.Answer = fmt.Sprintf("No rules were sought, as the context cannot be trusted. The best single action is %s.", best.action.name)
	}
	e.Evidence = x.bestTwo(found).sentence(len(unmeasured) > 0)
	e.Rules, e.MeasuredRows = []Rule{{policytree.Everyone, best.action.name, 1, stats.Number(best.value.Mean), best.difference()}}, x.survey.rows
	return []*finding{&best}
}
