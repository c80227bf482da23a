package analysis

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/draw"
	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/internal/stats"
	"github.com/ballast-bandits/ballast/ope"
)

const (
	folds = 4
	// foldRows are cross-fitted. A later row is scored by the reward model, which
	// by then has learned from more rows than any fold's.
	foldRows = 100_000
	// The folds' models learn side by side, from batches of so many rows.
	foldBatch = 512
	// A fold's best fixed action is chosen on so many contexts.
	rankingRows = 1000
)

// Personalisation compares a model that chooses for each context with the best
// single action. Lift is the model's, and both are chosen without the rows that
// score them.
type Personalisation struct {
	BestFixed string `json:"best_fixed"`
	Difference
}

// crossFit scores each row by a model, and a fixed action, that were chosen
// without the row's fold.
type crossFit struct {
	*replay
	models []ballast.Policy // nil if there is nothing to measure
	best   []int            // each model's fixed policy
	// ranking chooses the fixed policy for the rows after foldRows.
	ranking    ranking
	evaluation *ope.Evaluation
}

// ranking sums what a model expects each fixed policy to gain over the log.
type ranking []float64

func (k ranking) add(d *dataset, s *scene) {
	for fixed := range k {
		k[fixed] += d.oriented(s.always(fixed).direct - s.asLogged().direct)
	}
}

// candidates counts the fixed policies that are played often enough to choose
// among. They come first.
func (d *dataset) candidates() int {
	if rare := slices.IndexFunc(d.fixed, func(t *tally) bool { return t.played < stats.MinEffectiveRows }); rare >= 0 {
		return max(rare, 1)
	}
	return len(d.fixed)
}

// isUniform reports whether every row has the same context and offer, so far as
// the sample shows. A model is then a fixed action itself.
func (d *dataset) isUniform() bool {
	return !slices.ContainsFunc(d.sample, func(e logs.Event) bool {
		first := &d.sample[0]
		return !slices.Equal(e.Context.Items(), first.Context.Items()) || len(e.Actions) != len(first.Actions) ||
			len(e.Actions) > 0 && &e.Actions[0] != &first.Actions[0]
	})
}

func (r *replay) crossFit(ctx context.Context) (*crossFit, error) {
	c := &crossFit{replay: r, ranking: make(ranking, r.candidates()), evaluation: newEvaluation(ope.CatoniDR)}
	if len(r.fixed) == 0 || r.isUniform() || r.distrustsContext() {
		return c, nil
	}
	for range folds {
		model, err := r.newModel()
		if err != nil {
			return nil, err
		}
		c.models = append(c.models, model)
	}
	if err := c.train(ctx); err != nil {
		return nil, err
	}
	for _, model := range c.models {
		best, err := c.bestFixed(model)
		if err != nil {
			return nil, err
		}
		c.best = append(c.best, best)
	}
	return c, nil
}

type foldRow struct {
	outcome ballast.Outcome
	fold    int
}

func (c *crossFit) train(ctx context.Context) error {
	var batch []foldRow
	flush := func() error {
		var group sync.WaitGroup
		errs := make([]error, folds)
		for fold, model := range c.models {
			group.Go(func() {
				for _, row := range batch {
					if row.fold != fold && errs[fold] == nil {
						errs[fold] = model.Learn(row.outcome)
					}
				}
			})
		}
		group.Wait()
		batch = batch[:0]
		return errors.Join(errs...)
	}
	rows := min(c.survey.rows, foldRows)
	step := c.config.progress("training", rows)
	err := c.each(ctx, rows, func(e *logs.Event, at position) error {
		step()
		if batch = append(batch, foldRow{e.Outcome(), at.unit % folds}); len(batch) < foldBatch {
			return nil
		}
		return flush()
	})
	return cmp.Or(err, flush())
}

// bestFixed returns the fixed policy that a model likes best on average. It
// looks at contexts and offers, and at no reward.
func (c *crossFit) bestFixed(model ballast.Policy) (_ int, err error) {
	gains, s := make(ranking, len(c.ranking)), &scene{places: make([]int, len(c.fixed))}
	for i := range min(len(c.sample), rankingRows) {
		s.Event, s.offer = &c.sample[i], c.survey.offer(&c.sample[i])
		if s.means, err = model.Estimate(s.Context, s.actions); err != nil {
			return 0, err
		}
		s.locateFixed()
		gains.add(c.dataset, s)
	}
	return floats.MaxIdx(gains), nil
}

func (c *crossFit) observe(s *scene) (err error) {
	if c.best == nil {
		return nil
	}
	var means []float64
	var best int
	if s.row < foldRows {
		best = c.best[s.unit%folds]
		if means, err = c.models[s.unit%folds].Estimate(s.Context, s.actions); err != nil {
			return err
		}
	} else {
		c.models, means, best = nil, slices.Clone(s.means), floats.MaxIdx(c.ranking)
	}
	c.ranking.add(c.dataset, s)
	floats.Scale(c.oriented(1), means)
	draw.Greedy(means)
	return c.evaluation.AddAgainst(s.mixed(means).row(s.base(), c.weightLimit), s.always(best).row(s.base(), c.weightLimit))
}

// isGuessedRival reports whether a fold's action to beat is one that the log never
// tries in some contexts. Its value there is only the model's guess.
func (c *crossFit) isGuessedRival(f *finding) bool {
	return isLopsided(f.result) && slices.Contains(c.best, f.action.fixed)
}

func (c *crossFit) conclude(found findings) *Personalisation {
	best := found.fixed[0]
	if c.best == nil || c.distrustsContext() {
		return &Personalisation{best.name, settled(c.distrustsContext())}
	}
	if slices.ContainsFunc(found.fixed, c.isGuessedRival) {
		return &Personalisation{best.name, settled(true)}
	}
	f := c.judge(&entry{evaluation: c.evaluation}, best, 1)
	if f.verdict == stats.Better && c.oriented(f.value.Mean-best.value.Mean) < 0 { // the folds chose a poor action to beat
		f.verdict, f.lift = stats.Unknown, f.lift.Cover(stats.Around(f.value.Mean-best.value.Mean, 0))
	}
	return &Personalisation{best.name, f.difference()}
}
