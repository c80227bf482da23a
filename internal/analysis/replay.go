package analysis

import (
	"context"

	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/ope"
)

const (
	// The first block is a twentieth of the rows, and at most maxFirstBlock.
	maxFirstBlock = 1000
	// maxPendingFeatures bounds the rows of one cluster that wait to be learned.
	maxPendingFeatures = 1 << 18
)

// replay scores the policies, in a random order. Each row is scored by learners
// that have seen only the rows before it, and is learned afterwards.
//
// Learners that know nothing would add noise to the first rows. So those of
// the first block are scored by other learners, trained on the second block.
type replay struct {
	*dataset
	*roster
	contenders []Contender
	units      int

	// biased names the policy that failed the check of the reward model, if one
	// did, and bias is what the model added to its estimate.
	biased string
	bias   float64
}

func newReplay(d *dataset) (r *replay, err error) {
	r = &replay{dataset: d}
	if d.config.Contenders != nil {
		if r.contenders, err = d.config.Contenders(d.survey.rows); err != nil {
			return nil, err
		}
	}
	return r, r.enrol()
}

// distrustsContext reports whether some feature seems to follow from the action,
// or to have steered it unrecorded. Then nothing that is learned can be trusted.
func (r *replay) distrustsContext() bool { return len(r.balance.unbalanced) > 0 || r.biased != "" }

// isConfounded reports whether the log, which has no probabilities, was not
// randomised. Then no estimate can be trusted.
func (r *replay) isConfounded() bool { return len(r.balance.unbalanced) > 0 && r.survey.blindRows > 0 }

func usesModel(estimator ope.Estimator) bool { return estimator != ope.IPS && estimator != ope.SNIPS }

// enrol starts a roster, with an estimator that is safe for what is known.
func (r *replay) enrol() (err error) {
	estimator := r.config.Estimator
	if _, err := ope.New(estimator); err == nil && r.distrustsContext() && usesModel(estimator) {
		estimator = ope.SNIPS
	}
	r.roster, err = r.newRoster(r.contenders, estimator)
	return err
}

// run scores every row, and then shows it to observe. If the reward model fails
// its check, the policies are scored again without it.
func (r *replay) run(ctx context.Context, observe func(*scene) error) error {
	if err := r.pass(ctx, observe); err != nil || r.distrustsContext() {
		return err
	}
	worst, bias := r.findModelBias()
	if worst == nil {
		return nil
	}
	if r.biased, r.bias = worst.name, bias; !usesModel(r.estimator) {
		return nil
	}
	if err := r.enrol(); err != nil {
		return err
	}
	return r.pass(ctx, func(*scene) error { return nil })
}

func (r *replay) pass(ctx context.Context, observe func(*scene) error) error {
	early, firstBlock, err := r.trainOnSecondBlock(ctx)
	if err != nil {
		return err
	}
	main, err := r.newTeam()
	if err != nil {
		return err
	}
	var pending []logs.Event // of the current cluster, scored but not yet learned
	pendingFeatures := 0
	s, step := &scene{team: early, places: make([]int, len(r.fixed))}, r.config.progress("scoring", r.survey.rows)
	return r.each(ctx, r.survey.rows, func(e *logs.Event, at position) (err error) {
		if at.startsUnit {
			for i := range pending {
				if err := main.learn(&pending[i]); err != nil {
					return blamed{r.log.Blame(&pending[i], err)}
				}
			}
			pending, pendingFeatures, r.units = pending[:0], 0, at.unit+1
		}
		if at.row == firstBlock {
			s.team = main
		}
		s.Event, s.position, s.offer = e, at, r.survey.offer(e)
		if s.means, err = r.predict(s.team.model, s); err != nil {
			return err
		}
		s.locateFixed()
		if err := r.score(s); err != nil {
			return err
		}
		if err := observe(s); err != nil {
			return err
		}
		if pendingFeatures < maxPendingFeatures {
			e.Actions = nil // learning does not need them
			pending, pendingFeatures = append(pending, *e), pendingFeatures+len(e.Context.Items())+len(e.Action.Features)+4
		}
		step()
		return nil
	})
}

// trainOnSecondBlock also returns the length of the first block, which ends
// where a cluster does.
func (r *replay) trainOnSecondBlock(ctx context.Context) (t *team, firstBlock int, err error) {
	if t, err = r.newTeam(); err != nil {
		return nil, 0, err
	}
	size, learned := min(r.survey.rows/20+1, maxFirstBlock), 0
	err = r.each(ctx, r.survey.rows, func(e *logs.Event, at position) error {
		if learned == 0 && (at.row < size || !at.startsUnit) {
			firstBlock++
			return nil
		}
		if learned++; learned > size {
			return errEnough
		}
		return t.learn(e)
	})
	return t, firstBlock, err
}
