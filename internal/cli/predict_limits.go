package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ballast-bandits/ballast/catalog"
	"github.com/ballast-bandits/ballast/internal/analysis/allocate"
	"github.com/ballast-bandits/ballast/internal/cli/predict"
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// The stages of predict on shards, which the Python package drives. Each round
// summarizes every shard and then finds prices, until those are settled.
const (
	stageSummarize = "summarize" // a shard, at the prices of --state if there are any yet
	stageMerge     = "merge"     // summaries into one
	stagePrices    = "prices"    // from summaries, as JSON with the key "settled"
)

// constrain joins the flags' costs and limits to the model's own, and leaves the
// model with the costs alone.
func (p *prediction) constrain(cmd *cobra.Command) (err error) {
	own := constraintsOf(p.decider.Model.Policy)
	known := own.IDs()
	for _, action := range slices.Concat(p.usual, p.mismatch.KnownActions()) {
		known = append(known, action.ID)
	}
	if p.constraints, err = p.limits.parse(cmd, own); err != nil {
		return err
	}
	for _, id := range append(p.constraints.IDs(), p.decider.Baseline) {
		if id != "" && !slices.Contains(known, id) {
			slices.Sort(known)
			return usagef("%s is none of the actions that the model knows or --actions names: %s", parse.Quote(id), cmp.Or(parse.QuoteAll(slices.Compact(known)), "there are none"))
		}
	}
	p.decider.Costs = p.constraints.Costs
	p.decider.Baseline = cmp.Or(p.decider.Baseline, predict.UsualBaseline(p.usual, p.constraints.IDs()))
	switch limited := p.constraints.Limited(); {
	case limited && p.decider.Slots > 0:
		return usagef("--slots does not go with a share, a count or a budget: only live decisions pace slates")
	case p.decider.Model.Name != catalog.Default && len(p.constraints.Costs) > 0 && !limited && !p.decider.Greedy:
		return usagef("the policy %s cannot explore with costs: give --greedy", p.decider.Model.Name)
	}
	return keepOnlyCosts(p.decider.Model.Policy, p.constraints.Costs)
}

// allocateAll decides under limits, for rows that are all at hand.
func (p *prediction) allocateAll(cmd *cobra.Command, out predict.Writer) error {
	backlog, err := predict.NewBacklog(p.usual)
	if err != nil {
		return err
	}
	defer backlog.Close()
	if err := p.appraiseAll(cmd, backlog.Add); err != nil {
		return err
	}
	return backlog.Allocate(cmd.Context(), p.constraints, p.seed, out)
}

func (p *prediction) appraiseAll(cmd *cobra.Command, use func(d *predict.Decision, worth []float64) error) error {
	return p.eachRow(cmd, func(context *feature.Set, d *predict.Decision) error {
		worth, err := p.decider.Appraise(context, d)
		if err != nil {
			return err
		}
		return use(d, worth)
	})
}

// plan returns that of --state, or else the first.
func (p *prediction) plan() (*allocate.Plan, error) {
	if p.state == "" {
		return allocate.NewPlan(p.constraints)
	}
	data, err := os.ReadFile(p.state)
	if err != nil {
		return nil, err
	}
	plan := new(allocate.Plan)
	if err := json.Unmarshal(data, plan); err != nil {
		return nil, fmt.Errorf("%s holds no prices: %w", p.state, err)
	}
	return plan, nil
}

func (p *prediction) summarizeShard(cmd *cobra.Command, w io.Writer) error {
	plan, err := p.plan()
	if err != nil {
		return err
	}
	p.decider.Scores = false
	summary := plan.Summarize(p.seed)
	err = p.appraiseAll(cmd, func(d *predict.Decision, worth []float64) error {
		summary.Add(d.IDs(), worth)
		return nil
	})
	if err != nil {
		return err
	}
	return summary.Save(w)
}

func (p *prediction) allocateShard(cmd *cobra.Command, out predict.Writer) error {
	plan, err := p.plan()
	if err != nil {
		return err
	}
	chooser, err := plan.Apply(p.seed)
	if err != nil {
		return err
	}
	err = p.appraiseAll(cmd, func(d *predict.Decision, worth []float64) error {
		d.Give(chooser.Choose(d.IDs(), worth))
		return out.Write(d)
	})
	return cmp.Or(err, chooser.Close())
}

// combineSummaries serves the stages that read summaries and not rows.
func (p *prediction) combineSummaries(cmd *cobra.Command, paths []string) error {
	var all *allocate.Summary
	for _, path := range paths {
		summary, err := loadSummary(path)
		if all == nil {
			all = summary
		} else if err == nil {
			err = all.Merge(summary)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	if p.stage == stageMerge {
		return writeOutput(cmd, p.out, all.Save)
	}
	plan, err := all.Solve()
	if err != nil {
		return err
	}
	return writeOutput(cmd, p.out, func(w io.Writer) error { return json.NewEncoder(w).Encode(plan) })
}

func loadSummary(path string) (*allocate.Summary, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return allocate.LoadSummary(file)
}
