package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/ballast-bandits/ballast/internal/service/digest"
	"github.com/ballast-bandits/ballast/internal/service/form"
	"github.com/ballast-bandits/ballast/internal/service/store"
)

// digesting folds the log into the dashboard's digest. It has its own place in
// the log and its own lock, so that it neither needs the model nor waits for it.
type digesting struct {
	mu       sync.RWMutex
	digest   *digest.Digest // nil until it is loaded
	sequence int64
}

// read calls use on the digest, which is empty until it is loaded.
func (g *digesting) read(use func(*digest.Digest)) {
	g.mu.RLock()
	defer g.mu.RUnlock()
	if g.digest == nil {
		use(new(digest.Digest))
	} else {
		use(g.digest)
	}
}

func (g *digesting) restore(loaded *digest.Digest, sequence int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.digest, g.sequence = loaded, sequence
}

// take adds the next entry, of any kind. A rollback has undone it, if undone.
func (g *digesting) take(e *step, undone bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.sequence = e.Sequence
	mark := func(text string) {
		g.digest.Mark(digest.Change{Sequence: e.Sequence, Time: e.Time, Text: text, To: e.rollback.Time})
	}
	switch {
	case e.Kind == store.SettingsEntry:
		g.digest.Configure(e.Sequence, e.Time, e.Body)
	case e.Kind == store.ModelEntry:
		mark("model uploaded")
	case e.Kind == store.RollbackEntry:
		mark(fmt.Sprint("rolled back to entry ", e.rollback.To))
	case e.unreadable != nil:
	case e.Kind == store.OutcomeEntry && undone:
		g.digest.Pass(e.digested())
	case e.Kind == store.OutcomeEntry:
		g.digest.Add(e.digested())
	case e.Kind == store.CorrectionEntry && !undone:
		g.digest.Revise(e.digestedCorrection())
	}
}

// rollBackDigest gives a rollback to the digest, which after an error is as it was.
func (f *follower) rollBackDigest(g *digesting, e *step) error {
	then := new(digest.Digest)
	err := then.UnmarshalText(e.digest)
	if err != nil { // the entry is from before schema 3, or damaged
		then, err = f.digestBefore(e.Sequence)
	}
	if errors.Is(err, errBehind) && f.healing { // no figures are better than undone ones
		then = new(digest.Digest)
	} else if err != nil {
		return err
	}
	g.mu.Lock()
	g.digest.RollBack(then)
	g.mu.Unlock()
	g.take(e, false)
	return nil
}

// digestAt returns the digest as it was at an entry, or nil if that is out of
// reach. A rollback stores it, since retention may remove what it is folded from
// before every replica has taken the rollback in.
func (f *follower) digestAt(ctx context.Context, point int64) ([]byte, error) {
	then, err := f.nearestDigest(ctx, point, nil)
	for err == nil && then.sequence < point {
		err = f.eachStep(ctx, f.bandit.id, then.sequence, point, func(e *step) error {
			if e.Kind == store.RollbackEntry {
				return f.rollBackDigest(then, e)
			}
			then.take(e, false)
			return ctx.Err()
		})
	}
	if errors.Is(err, errBehind) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return then.digest.MarshalText()
}

// digestBefore folds the digest of the point that the rollback at an entry
// returns to. Subtracting would be quicker, but what is undone is often so
// large that nothing would be left of the other sums.
func (f *follower) digestBefore(rollback int64) (*digest.Digest, error) {
	b := f.bandit
	ctx, cancel := context.WithTimeout(b.life, modelTimeout)
	defer cancel()
	row, err := f.store.Bandit(ctx, b.name)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(row.Rollbacks, func(r store.Rollback) bool { return r.Sequence == rollback })
	if row.ID != b.id || i < 0 {
		return nil, store.ErrNotFound
	}
	point := row.Rollbacks[i].To
	earlier := row.Rollbacks.Before(point + 1)
	then, err := f.nearestDigest(ctx, point, earlier)
	for err == nil && then.sequence < point {
		err = f.eachStep(b.life, b.id, then.sequence, point, func(e *step) error {
			then.take(e, earlier.Undid(e.Sequence))
			return b.life.Err()
		})
	}
	if err != nil {
		return nil, err
	}
	return then.digest, nil
}

// nearestDigest loads the newest sound digest up to a point that none of the
// rollbacks has undone in part, or else returns that of an empty log.
func (f *follower) nearestDigest(ctx context.Context, point int64, rollbacks store.Rollbacks) (*digesting, error) {
	sequences, err := f.store.Snapshots(ctx, f.bandit.id)
	if err != nil {
		return nil, err
	}
	for _, sequence := range slices.Backward(sequences) {
		if sequence > point || slices.ContainsFunc(rollbacks, func(r store.Rollback) bool { return r.To < sequence && sequence < r.Sequence }) {
			continue
		}
		snapshot, err := f.store.Snapshot(ctx, f.bandit.id, sequence)
		if err != nil {
			return nil, err
		}
		if d, damage := digestOf(snapshot); damage == nil {
			return &digesting{digest: d, sequence: sequence}, nil
		}
	}
	return &digesting{digest: new(digest.Digest)}, nil
}

func (e *step) digestedCorrection() digest.Correction {
	before, c := e.digested(), &e.correction
	after := before
	before.Reward, before.Rewarded = c.From, c.From != nil && !c.Defaulted
	after.Reward, after.Rewarded = &c.To, true
	before.Metrics, after.Metrics = c.FromMetrics, c.ToMetrics
	return digest.Correction{Before: before, After: after, Overdue: store.Time(e.Time).Sub(store.Time(e.Decision.Deadline))}
}

// digested is the entry's decision as the digest takes it, with the holdout's
// share taken out of its probabilities.
func (e *step) digested() digest.Decision {
	d := &e.Decision
	out := digest.Decision{
		Sequence: e.Sequence, Time: min(d.Time, e.Time), // an imported one may claim the future
		ID: d.ID, Unit: d.Unit, Actions: e.decoded.Actions, Chosen: d.Chosen, Probability: d.Probability, Probabilities: d.Probabilities,
		Weight: d.Weight, Imported: d.Is(store.Imported),
		Reward: d.Reward, Metrics: d.Metrics, Rewarded: d.Status == store.Rewarded, Default: d.DefaultReward,
		Trial: d.Holdout > 0 && !d.Is(store.Imported), HeldOut: d.Is(store.HeldOut), ByUnit: d.Is(store.ByUnit),
	}
	// A unit's first decision is the first to count only if all wait out their
	// windows and none is dropped. A later context may follow from the unit's side.
	if d.Erased == 0 && (!out.ByUnit || !d.Is(store.FinishOnReward) && d.DefaultReward != nil) {
		out.Context = e.decoded.Context
	}
	switch form.Of(d) {
	case store.SlateForm:
		out.Form = digest.Slate
		for _, slot := range e.decoded.Answer().Slate {
			out.Slots = append(out.Slots, slot.Index)
		}
	case store.RangeForm:
		out.Form = digest.Continuous
	}
	if d.Holdout == 0 || out.HeldOut {
		return out
	}
	// An imported decision's numbers need not add up.
	own := func(action int, probability float64) float64 {
		if action == d.Baseline {
			probability -= d.Holdout
		}
		if probability <= 0 {
			return 0
		}
		return min(probability/(1-d.Holdout), 1)
	}
	out.Probability, out.Probabilities = own(d.Chosen, d.Probability), make([]float64, len(d.Probabilities))
	for i, p := range d.Probabilities {
		out.Probabilities[i] = own(i, p)
	}
	return out
}
