package service

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/ballast-bandits/ballast/internal/store"
)

// correction is the body of its entry: a late reward has changed what a
// finished decision was worth. The decision's row keeps what was first logged,
// so that its own entry folds the same way at any time.
type correction struct {
	Sequence  int64    `json:"sequence"`            // of the decision's own entry
	From      *float64 `json:"from"`                // nil if it had been dropped
	Defaulted bool     `json:"defaulted,omitempty"` // From was the default reward
	To        float64  `json:"to"`
	Variance  *float64 `json:"variance,omitempty"`
	// A page's slots, before and after.
	FromSlate json.RawMessage `json:"from_slate,omitempty"`
	ToSlate   json.RawMessage `json:"to_slate,omitempty"`
}

// corrected returns a finished decision as it stands after those of its rewards
// that are corrections, unless a rollback has undone them.
func corrected(j store.Join, rewards []*store.Reward, rollbacks store.Rollbacks) store.Join {
	if !j.Is(store.Corrected) {
		return j
	}
	for _, r := range slices.SortedFunc(slices.Values(rewards), func(x, y *store.Reward) int { return cmp.Compare(x.Sequence, y.Sequence) }) {
		if r.Sequence != 0 && !rollbacks.Undid(r.Sequence) {
			_ = amend(&j, r) // it was checked when it came
		}
	}
	return j
}

// amend gives a finished decision a reward, which takes the place of a default.
func amend(j *store.Join, r *store.Reward) error {
	if j.Status != store.Rewarded {
		j.Status, j.Reward, j.Variance = store.Rewarded, nil, nil
	}
	return accumulate(j, r)
}

// learnsLate reports whether a late reward may correct a finished decision:
// one that was meant to be learned, and still stands.
func (l *ledger) learnsLate(j *store.Join) (bool, error) {
	if l.settings.LateRewards != LateLearn || l.settings.Frozen || j.Is(store.Frozen|store.Deferred) {
		return false, nil
	}
	err := l.tx.Place(l.row.ID, j)
	return !l.row.Rollbacks.Undid(j.Sequence), err
}

// lateReward decides what becomes of a new reward for a finished decision. A
// bandit that learns them ends as if its window had never closed.
func (l *ledger) lateReward(j *store.Join, r *store.Reward) (fate, error) {
	if learns, err := l.learnsLate(j); err != nil || !learns {
		return fateLate, err
	}
	before := corrected(*j, l.corrections[j.ID], l.row.Rollbacks)
	if before.Status == store.Rewarded && hasFirst(&before, r) && !l.sums(j) {
		return fateIgnored, nil
	}
	after := before
	if err := amend(&after, r); err != nil {
		return 0, err
	}
	body, err := json.Marshal(correction{j.Sequence, before.Reward, before.Status == store.Defaulted, *after.Reward, after.Variance, before.Slate, after.Slate})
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

// sums reports whether a decision's rewards add up. An imported one was made
// under no settings of ours, and goes by the present ones.
func (l *ledger) sums(j *store.Join) bool {
	return j.Is(store.SumRewards) || j.Is(store.Imported) && l.settings.LateRewards == LateLearn && l.settings.Aggregate == AggregateSum
}
