package service

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/ballast-bandits/ballast/internal/service/digest"
	"github.com/ballast-bandits/ballast/internal/store"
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

// take adds the next entry, of any kind.
func (g *digesting) take(e *step) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.sequence = e.Sequence
	mark := func(text string) { g.digest.Mark(digest.Change{Sequence: e.Sequence, Time: e.Time, Text: text}) }
	switch {
	case e.Kind == store.SettingsEntry:
		g.digest.Configure(e.Sequence, e.Time, e.Body)
	case e.Kind == store.ModelEntry:
		mark("model uploaded")
	case e.Kind == store.RollbackEntry:
		mark(fmt.Sprint("rolled back to entry ", e.rollback.To))
	case e.unreadable != nil:
	case e.Kind == store.OutcomeEntry:
		g.digest.Add(e.digested())
	case e.Kind == store.CorrectionEntry:
		e.applyCorrection(g.digest)
	}
}

func (e *step) applyCorrection(to *digest.Digest) {
	d := e.digested()
	d.Reward = &e.correction.To
	to.Revise(d, e.correction.From)
}

func (e *step) revertCorrection(in *digest.Digest) {
	d := e.digested()
	d.Reward = e.correction.From
	in.Revise(d, &e.correction.To)
}

// rollBackDigest gives the digest the corrections that stand after the rollback
// at an entry. Each was made on top of those that stood then, so the undone are
// reverted from the newest back, and then any that stand again are applied in
// order. After an error the digest is as it was.
func (f *follower) rollBackDigest(sequence int64) error {
	b := f.bandit
	ctx, cancel := context.WithTimeout(b.life, modelTimeout)
	defer cancel()
	row, err := f.store.Bandit(ctx, b.name)
	if err != nil {
		return err
	} else if row.ID != b.id {
		return store.ErrNotFound
	}
	before, after := row.Rollbacks.Before(sequence), row.Rollbacks.Before(sequence+1)
	changed, err := f.store.Corrections(ctx, b.id, after.Reach(), sequence)
	changed = slices.DeleteFunc(changed, func(c int64) bool { return before.Undid(c) == after.Undid(c) })
	if err != nil || len(changed) == 0 {
		return err
	}
	revised, err := b.digest.digest.Clone()
	if err != nil {
		return err
	}
	undone, restored := slices.DeleteFunc(slices.Clone(changed), before.Undid), slices.DeleteFunc(changed, after.Undid)
	slices.Reverse(undone)
	if err := f.eachCorrection(undone, func(e *step) { e.revertCorrection(revised) }); err != nil {
		return err
	}
	if err := f.eachCorrection(restored, func(e *step) { e.applyCorrection(revised) }); err != nil {
		return err
	}
	b.digest.restore(revised, b.digest.sequence)
	return nil
}

// eachCorrection calls use with those entries, in the order given. It passes
// over any that retention has removed, as their lines have left the export too.
func (f *follower) eachCorrection(sequences []int64, use func(*step)) error {
	b := f.bandit
	for len(sequences) > 0 {
		page := sequences[:min(len(sequences), pageEntries)]
		ctx, cancel := context.WithTimeout(b.life, readTimeout)
		entries, err := f.store.EntriesAt(ctx, b.id, page)
		if cancel(); err != nil {
			return err
		}
		for _, entry := range entries {
			err := f.withRoomFor(b.life, &entry.Decision, func() error {
				e, err := f.prepareStep(b.life, b.id, entry)
				if err == nil && e.unreadable == nil {
					use(e)
				}
				return err
			})
			if err != nil {
				return err
			}
		}
		if len(entries) > 0 { // large ones end a page early
			page = page[:slices.Index(page, entries[len(entries)-1].Sequence)+1]
		}
		sequences = sequences[len(page):]
	}
	return nil
}

// digested is the entry's decision as the digest takes it, with the holdout's
// share taken out of its probabilities.
func (e *step) digested() digest.Decision {
	d := &e.Decision
	out := digest.Decision{
		Sequence: e.Sequence, Time: min(d.Time, e.Time), // an imported one may claim the future
		ID: d.ID, Unit: d.Unit, Actions: e.offer.actions, Chosen: d.Chosen, Probability: d.Probability, Probabilities: d.Probabilities,
		Reward: d.Reward, Defaulted: d.Status == store.Defaulted, Weight: d.Weight,
		Trial: d.Holdout > 0 && !d.Is(store.Imported), HeldOut: d.Is(store.HeldOut), ByUnit: d.Is(store.ByUnit),
	}
	if d.Slate != nil {
		out.Form = digest.Page
	} else if amountOf(d.Actions) != nil {
		out.Form = digest.Amount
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
