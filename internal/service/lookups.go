package service

import "github.com/ballast-bandits/ballast/internal/service/store"

func (l *ledger) wantDecisions(writes []*write) (wanted store.Wanted) {
	for _, w := range writes {
		for _, id := range w.decisions {
			wanted.Decisions = listOnce(wanted.Decisions, l.decisions, id)
		}
		if w.unit != "" {
			wanted.Units = listOnce(wanted.Units, l.latest, store.LatestOf(w.unit))
		}
		for _, c := range w.claims {
			if c.byUnit() {
				wanted.Units = listOnce(wanted.Units, l.latest, c.unit)
			} else {
				wanted.Decisions = listOnce(wanted.Decisions, l.decisions, c.reward.Decision)
			}
		}
	}
	return wanted
}

func (l *ledger) rememberDecisions(found store.Found) {
	for _, j := range found.Decisions {
		l.decisions[j.ID] = j
	}
	for unit, j := range found.Latest {
		if l.decisions[j.ID] == nil {
			l.decisions[j.ID] = j
		}
		l.latest[unit] = l.decisions[j.ID]
	}
}

func (l *ledger) loadRewards(writes []*write) error {
	var wanted store.Wanted
	for _, w := range writes {
		for _, c := range w.claims {
			l.wantRewards(&wanted, c)
		}
	}
	found, err := l.tx.Find(l.row.ID, wanted)
	for _, r := range found.Rewards {
		l.remember(r)
	}
	return err
}

// wantRewards lists the stored rewards that can bear on a claim.
func (l *ledger) wantRewards(wanted *store.Wanted, c *claim) {
	r, j, unit := c.reward, l.decisionOf(c), c.unit.Unit
	named := givenID(r) != ""
	if j != nil && l.row.UnitRewards > 0 {
		unit = j.Unit
	}
	if named && unit != "" {
		wanted.UnitRewards = listOnce(wanted.UnitRewards, l.unitRewards, store.UnitKey{Unit: unit, ID: r.ID})
	}
	switch {
	case j == nil, j.Status == store.Pending && j.Reward == nil: // it has had none
	case named && l.sums(j) && !j.Is(store.Corrected):
		wanted.Rewards = listOnce(wanted.Rewards, l.rewards, store.RewardKey{Decision: j.ID, ID: r.ID})
	default:
		wanted.RewardsOf = listOnce(wanted.RewardsOf, l.received, j.ID)
	}
}

// listOnce appends a key to a list, unless a map has it, and gives it to the map.
func listOnce[K comparable, V any](list []K, listed map[K]V, key K) []K {
	if _, ok := listed[key]; ok {
		return list
	}
	listed[key] = *new(V)
	return append(list, key)
}

// decisionOf returns the decision that a claim is for, or nil.
func (l *ledger) decisionOf(c *claim) *store.Join {
	if c.byUnit() {
		return l.latest[c.unit]
	}
	return l.decisions[c.reward.Decision]
}

// keep stores a new reward.
func (l *ledger) keep(r *store.Reward) {
	if r.Unit != "" && !r.Is(store.ByDecision) {
		l.row.UnitRewards++
	}
	l.remember(r)
	l.tx.AddReward(l.row.ID, r)
}

func (l *ledger) remember(r *store.Reward) {
	if l.rewards[r.RewardKey] != nil {
		return
	}
	l.rewards[r.RewardKey], l.received[r.Decision] = r, append(l.received[r.Decision], r)
	if key := (store.UnitKey{Unit: r.Unit, ID: r.ID}); r.Unit != "" && (l.unitRewards[key] == nil || !r.Is(store.ByDecision)) {
		l.unitRewards[key] = r
	}
}
