package service

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/ballast-bandits/ballast/internal/service/form"
	"github.com/ballast-bandits/ballast/internal/service/store"
)

// Imported says what became of a batch of outcomes.
type Imported struct {
	Accepted   int `json:"accepted"`
	Duplicates int `json:"duplicates" doc:"Outcomes whose id had been stored before, with the same content."`
	Skipped    int `json:"skipped,omitempty" doc:"Lines that were marked frozen or undone, and are not stored."`
}

// importPart is the most outcomes that one transaction takes, if a batch may be split.
const importPart = 1000

// Import stores a batch of finished decisions in JSON Lines and UTF-8. It checks all of
// them before it stores any.
func (s *Service) Import(ctx context.Context, name string, text []byte) (Imported, error) {
	if err := s.mayGrow(); err != nil {
		return Imported{}, err
	}
	lines, err := parseBatch(text, s.now())
	if err != nil {
		return Imported{}, invalid(err)
	}
	total := len(lines.outcomes)
	left, err := withoutRepeats(lines.outcomes)
	if err != nil {
		return Imported{}, err
	}
	accepted := 0
	err = s.withRow(ctx, name, func(b *bandit, row *store.Bandit) (err error) {
		if lines.noVariance != 0 {
			if err := b.checkNoVariance(ctx); err != nil {
				return atLine(lines.noVariance, err)
			}
		}
		if left, err = s.withoutStored(ctx, row, left); err != nil {
			return err
		}
		for len(left) > 0 {
			// Other writes wait for a transaction, so a long batch goes in parts. That
			// takes ids, by which a retry can tell what the first try has stored.
			part := left
			if !lines.unnamed {
				part = firstPart(left)
			}
			w := &write{bandit: b, decisions: idsOf(part), apply: func(l *ledger) error { return l.importAll(part) }}
			if err := s.commit(ctx, w); err != nil {
				return err
			}
			left, accepted = left[len(part):], accepted+len(part)
		}
		return nil
	})
	if err != nil {
		return Imported{}, err
	}
	return Imported{accepted, total - accepted, lines.skipped}, nil
}

func atLine(line int, err error) error {
	if refusal, ok := errors.AsType[*Refusal](err); ok && refusal.Code == Invalid {
		return Refuse(Invalid, "line %d: %v", line, err)
	}
	return err
}

func firstPart(outcomes []*imported) []*imported {
	count := 0
	for bytes := 0; count < min(len(outcomes), importPart) && bytes < store.MaxWork; count++ {
		bytes += len(outcomes[count].Context) + len(outcomes[count].Actions)
	}
	return outcomes[:count]
}

func idsOf(outcomes []*imported) (ids []string) {
	for _, d := range outcomes {
		if d.ID != "" {
			ids = append(ids, d.ID)
		}
	}
	return ids
}

func withoutRepeats(outcomes []*imported) ([]*imported, error) {
	kept, byID := outcomes[:0], map[string]*imported{}
	for _, d := range outcomes {
		if earlier := byID[d.ID]; earlier == nil || d.ID == "" {
			kept, byID[d.ID] = append(kept, d), d
		} else if !sameOutcome(earlier.Decision, d.Decision) {
			return nil, Refuse(Conflict, "the batch gives the id %q to two different outcomes", d.ID)
		}
	}
	return kept, nil
}

// withoutStored leaves out the outcomes that the bandit has, and refuses one
// whose id belongs to something else. It holds no lock while it compares them.
func (s *Service) withoutStored(ctx context.Context, row *store.Bandit, outcomes []*imported) (fresh []*imported, err error) {
	for part := range slices.Chunk(outcomes, importPart) {
		byID := make(map[string]*imported, len(part))
		for _, d := range part {
			byID[d.ID] = d
		}
		err := s.store.EachDecision(ctx, row.ID, idsOf(part), func(earlier *store.Decision) error {
			defer delete(byID, earlier.ID)
			return s.checkStored(ctx, row, earlier, byID[earlier.ID].Decision)
		})
		if err != nil {
			return nil, err
		}
		for _, d := range part {
			if byID[d.ID] != nil {
				fresh = append(fresh, d)
			}
		}
	}
	return fresh, nil
}

// checkStored takes an outcome as it was logged, or as corrections have left it.
func (s *Service) checkStored(ctx context.Context, row *store.Bandit, earlier, d *store.Decision) error {
	if earlier.Is(store.Corrected) && !sameResult(&earlier.Join, &d.Join) {
		rewards, err := s.store.Rewards(ctx, row.ID, earlier.ID)
		if err != nil {
			return err
		}
		earlier.Join = corrected(earlier.Join, rewards, row.Rollbacks)
	}
	return s.withRoomFor(ctx, earlier, func() error {
		if !sameOutcome(earlier, d) {
			return Refuse(Conflict, "the id %q in the batch belongs to another decision", d.ID)
		}
		return nil
	})
}

// importAll stores outcomes that were new when they were checked.
func (l *ledger) importAll(outcomes []*imported) error {
	if slices.ContainsFunc(outcomes, func(d *imported) bool { return d.ID != "" && l.decisions[d.ID] != nil }) {
		return errStale
	}
	for i, d := range outcomes {
		if d.ID == "" {
			d.ID = newID(l.now + int64(i)) // in order, which suits the index
		}
		l.add(d.Decision)
		if d.Status == store.Rewarded {
			l.count(l.now, fateAccepted)
		}
		for _, r := range d.rewards {
			if err := l.importReward(&d.Join, r); err != nil {
				return err
			}
		}
	}
	return nil
}

// importReward stores a reward that an imported line lists. One that was only
// logged where it came from is learned here, if this bandit learns late ones.
func (l *ledger) importReward(j *store.Join, r *store.Reward) error {
	addressTo(r, j, false)
	if r.Status == store.Late && !r.Is(store.WhileFrozen|store.ImportedUndone) {
		_, err := l.receive(j, r)
		if _, refused := errors.AsType[*Refusal](err); !refused { // a sum past the limit stays late
			return err
		}
	}
	l.keep(r)
	return nil
}

func sameOutcome(x, y *store.Decision) bool {
	if !sameResult(&x.Join, &y.Join) || x.Unit != y.Unit || x.Probability != y.Probability || x.Weight != y.Weight {
		return false
	}
	first, errFirst := form.Decode(x)
	second, errSecond := form.Decode(y)
	return errFirst == nil && errSecond == nil && first.SameChoice(second)
}

func sameResult(x, y *store.Join) bool {
	return x.Status == y.Status && sameNumber(x.Reward, y.Reward) && sameNumber(x.Variance, y.Variance) && maps.Equal(x.Metrics, y.Metrics)
}
