package service

import (
	"errors"

	"github.com/ballast-bandits/ballast/internal/store"
)

// ledger is a locked bandit within a transaction, with the rows that its
// writes need. Every change to a decision's state goes through it.
type ledger struct {
	tx       *store.Tx
	bandit   *bandit
	row      *store.Bandit
	opened   store.Progress // as row had it
	settings *Settings      // of row, which may be newer than the replica's view
	now      int64
	work     int       // the bytes of the decisions that have been written
	outcomes []outcome // that have been logged

	decisions   map[string]*store.Join
	latest      map[string]*store.Join // by unit
	rewards     map[store.RewardKey]*store.Reward
	unitRewards map[store.UnitKey]*store.Reward
	corrections map[string][]*store.Reward // by decision
}

type outcome struct {
	join *store.Join
	time int64
	link store.Link
}

func (s *Service) openLedger(tx *store.Tx, b *bandit) (*ledger, error) {
	row, err := tx.Lock(b.id)
	if errors.Is(err, store.ErrNotFound) || err == nil && row.Name == "" {
		return nil, errStale
	} else if err != nil {
		return nil, err
	}
	if b.rewound.Load() || !b.continues(row) {
		s.startOver(b)
		return nil, errStale
	}
	view := b.view.Load()
	l := &ledger{tx: tx, bandit: b, row: row, opened: row.Progress, settings: view.Settings, now: s.now()}
	if view.revision != row.Revision {
		l.settings, err = readSettings(row.Settings)
	}
	return l, err
}

// close writes the bandit's row back, if it has changed.
func (l *ledger) close() {
	if l.row.Progress != l.opened || l.row.Name == "" {
		l.tx.Save(l.row)
	}
}

// load reads the rows that the writes name, in one round trip for the decisions
// and, if any may have been rewarded before, one for the rewards.
func (l *ledger) load(writes []*write) error {
	l.decisions, l.latest = make(map[string]*store.Join, len(writes)), map[string]*store.Join{}
	l.rewards, l.unitRewards = map[store.RewardKey]*store.Reward{}, map[store.UnitKey]*store.Reward{}
	l.corrections = map[string][]*store.Reward{}
	if err := l.loadDecisions(writes); err != nil {
		return err
	}
	return l.loadRewards(writes)
}

func (l *ledger) loadDecisions(writes []*write) error {
	var wanted store.Wanted
	for _, w := range writes {
		for _, id := range w.decisions {
			wanted.Decisions = listOnce(wanted.Decisions, l.decisions, id)
		}
		if w.unit != "" {
			wanted.Units = listOnce(wanted.Units, l.latest, w.unit)
		}
	}
	found, err := l.tx.Find(l.row.ID, wanted)
	for _, j := range found.Decisions {
		l.decisions[j.ID] = j
	}
	for unit, j := range found.Latest {
		if l.decisions[j.ID] == nil {
			l.decisions[j.ID] = j
		}
		l.latest[unit] = l.decisions[j.ID]
	}
	return err
}

func (l *ledger) loadRewards(writes []*write) error {
	var wanted store.Wanted
	for _, w := range writes {
		r := w.reward
		if r == nil {
			continue
		}
		if r.Unit != "" {
			wanted.UnitRewards = listOnce(wanted.UnitRewards, l.unitRewards, store.UnitKey{Unit: r.Unit, ID: r.ID})
		}
		j := l.rewarded(w)
		if j == nil || j.Status == store.Pending && j.Reward == nil && j.Slate == nil && r.Time < j.Deadline {
			continue // it has had none
		}
		wanted.Rewards = listOnce(wanted.Rewards, l.rewards, store.RewardKey{Decision: j.ID, ID: r.ID})
		if j.Is(store.Corrected) {
			wanted.Corrections = listOnce(wanted.Corrections, l.corrections, j.ID)
		}
	}
	found, err := l.tx.Find(l.row.ID, wanted)
	for _, r := range found.Rewards {
		l.remember(r)
	}
	return err
}

// listOnce appends a key to a list, unless a map has it, and gives it to the map.
func listOnce[K comparable, V any](list []K, listed map[K]V, key K) []K {
	if _, ok := listed[key]; ok {
		return list
	}
	listed[key] = *new(V)
	return append(list, key)
}

// rewarded returns the decision that a write's reward is for, or nil.
func (l *ledger) rewarded(w *write) *store.Join {
	if w.unit != "" {
		return l.latest[w.unit]
	}
	return l.decisions[w.reward.Decision]
}

func (l *ledger) remember(r *store.Reward) {
	if l.rewards[r.RewardKey] != nil {
		return
	}
	l.rewards[r.RewardKey] = r
	if r.Unit != "" {
		l.unitRewards[store.UnitKey{Unit: r.Unit, ID: r.ID}] = r
	}
	if r.Sequence != 0 {
		l.corrections[r.Decision] = append(l.corrections[r.Decision], r)
	}
}

// add stores a new decision, which is pending unless it was imported.
func (l *ledger) add(d *store.Decision) {
	l.decisions[d.ID] = &d.Join
	l.row.LastDecision = max(l.row.LastDecision, l.now)
	if d.Status == store.Pending {
		l.row.Pending++
	} else {
		l.log(&d.Join)
	}
	if latest, wanted := l.latest[d.Unit]; wanted && !d.Is(store.Imported) && (latest == nil || latest.Time <= d.Time) {
		l.latest[d.Unit] = &d.Join
	}
	l.tx.AddDecision(l.row, d)
	l.work += d.Size
}

func (l *ledger) save(j *store.Join) {
	l.tx.SaveJoin(l.row.ID, j)
	l.work += j.Size
}

// update stores a change to a pending decision, and finishes it if nothing is
// left to wait for.
func (l *ledger) update(j *store.Join) {
	if j.Is(store.FinishOnReward) && isComplete(j) && !j.Is(store.Deferred) {
		l.finish(j)
	} else {
		l.save(j)
	}
}

// finish gives a pending decision its final reward.
func (l *ledger) finish(j *store.Join) {
	switch {
	case j.Is(store.Deferred), j.Reward == nil && j.DefaultReward == nil:
		j.Status, j.Reward, j.Variance = store.Dropped, nil, nil
	case j.Reward == nil:
		j.Status, j.Reward = store.Defaulted, j.DefaultReward
	default:
		j.Status = store.Rewarded
	}
	l.row.Pending--
	l.log(j)
	l.save(j)
}

// log appends a finished decision to the log.
func (l *ledger) log(j *store.Join) {
	if l.settings.Frozen {
		j.Flags |= store.Frozen
	}
	switch j.Status {
	case store.Defaulted:
		l.row.Defaulted++
	case store.Dropped:
		l.row.Dropped++
	}
	l.tx.AppendOutcome(l.row, l.now, j)
	l.outcomes = append(l.outcomes, outcome{j, l.row.HeadTime, l.row.Link})
}
