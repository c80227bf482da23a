// Package analysis compares policies on a log, in stages: it fits a reward model
// on a sample (package adjust), adds every row to sums that can be merged
// (accumulate), and has those judged and put into words (judge and view). The
// stages may run in one process, or on shards. docs/methods/inference.md gives the method.
package analysis

import (
	"context"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/analysis/accumulate"
	"github.com/ballast-bandits/ballast/internal/analysis/allocate"
	"github.com/ballast-bandits/ballast/internal/analysis/judge"
	"github.com/ballast-bandits/ballast/internal/analysis/metric"
	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

// Logged names the policy that made the log.
const Logged = "logged"

// Config says what to compare, and how. Its zero value is the default.
type Config struct {
	Estimator stats.Estimator
	Minimize  bool
	Seed      uint64
	// Top is how many of the fixed actions to list. It changes no finding.
	Top int
	// Targets name the user's own policies, whose columns the log must set aside.
	Targets []string
	// Strata name the features within whose values the actions were randomised,
	// for a log without probabilities.
	Strata []string
	// Against names the policy that lifts are measured from, if not the logged one.
	Against string
	// Reward is what the log calls its reward, by which a metric may name it. The
	// log must hand over the other outcomes that [Config.Outcomes] lists.
	Reward     string
	Metrics    []metric.Metric
	Guardrails []metric.Guardrail
	// Constraints make every reward net of its cost, and keep the policies within limits.
	allocate.Constraints
	// Curve asks for what it takes to draw the gain against the budget.
	Curve bool
	// Contenders returns the policies to score besides the logged, uniform and
	// fixed ones, given how many rows they will learn from. It may be nil.
	Contenders func(rows int) ([]Contender, error)
	// WholeRows counts the rows of the log that this one is a sample of, if it is one.
	WholeRows int
	// Progress is told of each pass over the rows and how many it takes: -1 if
	// that is unknown, and 0 when the work is done. It returns what to call for
	// each row. It may be nil.
	Progress func(pass string, rows int) (step func())
}

func (c Config) progress(pass string, rows int) func() {
	if c.Progress == nil {
		return func() {}
	}
	return c.Progress(pass, rows)
}

// Outcomes names the columns that the metrics and guardrails need besides the reward.
func (c Config) Outcomes() []string { return c.newDesign().Outcomes[1:] }

// Contender is a policy to score.
type Contender struct {
	Name string
	// New returns the policy: one that has learned nothing, unless Frozen.
	New func() (ballast.Policy, error)
	// Frozen keeps it from learning on the log.
	Frozen bool
}

// Observer gathers more from a log than its policies' sums.
type Observer interface {
	// Start comes before the first row. If the reward model fails its check, the
	// rows are scored a second time, and it comes again.
	Start(*Fit)
	// Observe is shown each scored row, in a random order but with each cluster's
	// together. It may keep only the row's [accumulate.Row.Light].
	Observe(*accumulate.Row)
}

// Analyse reads log to its end, and runs the stages on it up to the sums. The observer may be nil.
func Analyse(ctx context.Context, log *logs.Log, config Config, observer Observer) (*Fit, *Shard, error) {
	d := newDataset(log, config)
	defer d.close()
	if err := d.read(ctx); err != nil {
		return nil, nil, err
	}
	return d.analyse(ctx, observer)
}

// Run reads log to its end, and compares the policies on it.
func Run(ctx context.Context, log *logs.Log, config Config) (*judge.Report, error) {
	fit, shard, err := Analyse(ctx, log, config, nil)
	if err != nil {
		return nil, err
	}
	return fit.Report(shard, config, log.Place), nil
}

// Judge judges the sums of some rows. place names one of their lines.
func (f *Fit) Judge(s *Shard, config Config, place func(line int) string) *judge.Judge {
	return judge.New(f.evidence(s, config, place))
}

// Report gives the findings of `ballast evaluate` on some rows.
func (f *Fit) Report(s *Shard, config Config, place func(line int) string) *judge.Report {
	return f.Judge(s, config, place).Report(config.Top, f.FirstPlace)
}

func (f *Fit) evidence(s *Shard, config Config, place func(line int) string) judge.Evidence {
	return judge.Evidence{
		Design: f.Design, Sums: s.Sums, Screening: f.Screening, Asked: config.newDesign().Estimator, Guardrails: config.Guardrails,
		LearnedRows: f.LearnedRows, Skipped: s.Skipped, Notes: s.Notes, Advice: f.Advice, Place: place,
	}
}
