package service

import (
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
	if d := &e.Decision; e.Kind == store.OutcomeEntry && e.unreadable == nil {
		g.digest.Add(digest.Decision{
			Sequence: e.Sequence, Time: min(d.Time, e.Time), // an imported one may claim the future
			Actions: e.offer.actions, Chosen: d.Chosen, Probability: d.Probability, Probabilities: d.Probabilities,
			Reward: d.Reward, Defaulted: d.Status == store.Defaulted, Weight: d.Weight,
		})
	}
}
