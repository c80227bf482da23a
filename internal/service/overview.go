package service

import (
	"context"
	"time"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/service/digest"
	"github.com/ballast-bandits/ballast/internal/store"
)

// Overview is what the dashboard shows of a bandit. It costs one row of the
// database, however many decisions are stored.
type Overview struct {
	Status
	Flow   digest.Flow
	Period *digest.Period
}

// Overview returns a bandit's status and the latest span of its digest, or all
// of that for a span of 0. It does not wait for a fold that lags.
func (s *Service) Overview(ctx context.Context, name string, span time.Duration) (overview Overview, err error) {
	err = s.withRow(ctx, name, func(b *bandit, row *store.Bandit) error {
		model, err := b.await(ctx, 0, time.Time{})
		if err != nil {
			return err
		}
		b.digest.read(func(d *digest.Digest) { overview.Flow, overview.Period = d.Flow(), d.Latest(span) })
		overview.Status, err = statusOf(row, model)
		return err
	})
	return overview, err
}

// Flow returns the counts that show whether a bandit's rewards still arrive,
// as this replica has them. They are zero until it has loaded the snapshot.
func (s *Service) Flow(name string) (flow digest.Flow) {
	s.mu.RLock()
	b := s.bandits[name]
	s.mu.RUnlock()
	if b != nil {
		b.digest.read(func(d *digest.Digest) { flow = d.Flow() })
	}
	return flow
}

// Opinion is what the model now expects of each action that a decision offered.
type Opinion struct {
	Actions []ballast.Action
	Chosen  int
	Means   []float64
}

// Opinions costs about as much as making these many decisions, or scoring these
// many actions, whichever is less.
const opinionDecisions, opinionActions = 200, 10_000

// Opinions asks the model about the newest finished decisions, as of a status.
// Learning goes on between them.
func (s *Service) Opinions(ctx context.Context, status *Status) (opinions []Opinion, err error) {
	err = s.withBandit(ctx, status.Name, func(b *bandit) error {
		opinions = nil
		entries, err := s.store.Entries(ctx, b.id, status.Head-opinionDecisions, status.Head)
		for scored := 0; err == nil && len(entries) > 0 && scored < opinionActions; entries = entries[:len(entries)-1] {
			d := &entries[len(entries)-1].Decision
			o, notAnOutcome := parseOffer(d.Context, d.Actions)
			if notAnOutcome != nil {
				continue
			}
			scored += len(o.actions)
			err = b.read(ctx, 0, time.Time{}, func(f *fold) error {
				if means, refused := f.policy.Estimate(o.context, o.actions); refused == nil {
					opinions = append(opinions, Opinion{o.actions, d.Chosen, means})
				}
				return nil
			})
		}
		return err
	})
	return opinions, err
}
