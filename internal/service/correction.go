package service

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/ballast-bandits/ballast/internal/service/form"
	"github.com/ballast-bandits/ballast/internal/service/store"
)

// correction is the body of its entry: a late reward has changed what a
// finished decision was worth. The decision's row keeps what was first logged,
// so that its own entry folds the same way at any time.
type correction struct {
	Sequence    int64         `json:"sequence"`            // of the decision's own entry
	From        *float64      `json:"from"`                // nil if it had been dropped
	Defaulted   bool          `json:"defaulted,omitempty"` // From was the default reward
	To          float64       `json:"to"`
	Variance    *float64      `json:"variance,omitempty"`
	FromMetrics store.Metrics `json:"from_metrics,omitempty"`
	ToMetrics   store.Metrics `json:"to_metrics,omitempty"`
	// A slate's slots, before and after.
	FromSlate json.RawMessage `json:"from_slate,omitempty"`
	ToSlate   json.RawMessage `json:"to_slate,omitempty"`
}

func isCorrection(r *store.Reward) bool { return r.Status == store.Accepted && r.Sequence != 0 }

// corrected returns a finished decision as it stands after those of its rewards
// that are corrections, unless a rollback has undone them.
func corrected(j store.Join, rewards []*store.Reward, rollbacks store.Rollbacks) store.Join {
	if !j.Is(store.Corrected) {
		return j
	}
	for _, r := range slices.SortedFunc(slices.Values(rewards), func(x, y *store.Reward) int { return cmp.Compare(x.Sequence, y.Sequence) }) {
		if isCorrection(r) && !rollbacks.Undid(r.Sequence) {
			_ = form.TallyOf(&j).Add(r) // it was checked when it came
		}
	}
	return j
}

func (c *correction) before(first *store.Decision) store.Total {
	return store.Total{Reward: c.From, Variance: first.Variance, Metrics: c.FromMetrics, Slate: c.FromSlate}
}

func (c *correction) after() store.Total {
	return store.Total{Reward: &c.To, Variance: c.Variance, Metrics: c.ToMetrics, Slate: c.ToSlate}
}

// mayCorrect reports whether a reward may change a finished decision. That takes
// a decision that was meant to be learned and still stands, and a reward that
// happened in time or a bandit that learns late ones.
func (l *ledger) mayCorrect(j *store.Join, r *store.Reward) (bool, error) {
	if l.settings.LateRewards != LateLearn && r.Time >= j.Deadline || l.settings.Frozen || j.Is(store.Frozen|store.Deferred) {
		return false, nil
	}
	err := l.tx.Place(l.row.ID, j)
	return !l.row.Rollbacks.Undid(j.Sequence), err
}

// correct adds a reward to a finished decision, which stood as before, if it
// may. The bandit then ends as if the window had never closed.
func (l *ledger) correct(j *store.Join, before store.Join, r *store.Reward) (fate, error) {
	if may, err := l.mayCorrect(j, r); err != nil || !may {
		return fateLate, err
	}
	after := before
	if err := form.TallyOf(&after).Add(r); err != nil {
		return 0, invalid(err)
	}
	body, err := json.Marshal(correction{
		Sequence: j.Sequence, From: before.Reward, Defaulted: before.Status == store.Defaulted, To: *after.Reward, Variance: after.Variance,
		FromMetrics: before.Metrics, ToMetrics: after.Metrics, FromSlate: before.Slate, ToSlate: after.Slate,
	})
	if err != nil {
		return 0, err
	}
	l.tx.AppendCorrection(l.row, l.now, j, body)
	r.Sequence = l.row.Head
	l.row.Corrections++
	if !j.Is(store.Corrected) {
		j.Flags |= store.Corrected
		l.save(j)
	}
	return fateAccepted, nil
}
