package service

import (
	"fmt"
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
		d := e.digested()
		d.Reward = &e.correction.To
		g.digest.Revise(d, e.correction.From)
	}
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
