package service

import (
	"context"
	"time"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/feature"
	"github.com/ballast-bandits/ballast/internal/service/digest"
	"github.com/ballast-bandits/ballast/internal/store"
)

// Overview is what the dashboard shows of a bandit. It costs one row of the
// database, however many decisions are stored.
type Overview struct {
	Status
	Flow    digest.Flow
	Period  *digest.Period
	Holdout *digest.Holdout // nil if there has been none
	Changes []digest.Change
}

// Overview returns a bandit's status and the latest span of its digest, or all
// of that for a span of 0. It does not wait for a fold that lags.
func (s *Service) Overview(ctx context.Context, name string, span time.Duration) (overview Overview, err error) {
	err = s.withRow(ctx, name, func(b *bandit, row *store.Bandit) error {
		model, err := b.await(ctx, 0, time.Time{})
		if err != nil {
			return err
		}
		status, err := statusOf(row, model)
		b.digest.read(func(d *digest.Digest) {
			overview = Overview{status, s.flow(&status, d), d.Latest(span, s.closing(&status)), d.Holdout(status.Minimize), d.Changes()}
		})
		return err
	})
	return overview, err
}

// closing is when a decision was made whose window closes now.
func (s *Service) closing(status *Status) time.Time {
	return s.options.Now().Add(-time.Duration(status.RewardWindow))
}

func (s *Service) flow(status *Status, d *digest.Digest) digest.Flow {
	if status.Finish == FinishReward && status.Pending > 0 {
		return d.Flow(s.closing(status)) // of newer decisions, only the rewarded have finished
	}
	return d.Flow(s.options.Now())
}

// Flow returns the counts that show whether a bandit's rewards still arrive,
// as this replica has them. They are zero until it has loaded the snapshot.
func (s *Service) Flow(status *Status) (flow digest.Flow) {
	s.mu.RLock()
	b := s.bandits[status.Name]
	s.mu.RUnlock()
	if b != nil {
		b.digest.read(func(d *digest.Digest) { flow = s.flow(status, d) })
	}
	return flow
}

// Opinion is what the model now expects of each action that a decision offered.
type Opinion struct {
	Context *feature.Set
	HeldOut bool
	Actions []ballast.Action
	Chosen  int
	Means   []float64
}

// Opinions costs about as much as making these many decisions, or scoring these
// many actions, whichever is less.
const opinionDecisions, opinionActions = 1000, 20_000

// Opinions asks the model about the newest finished decisions, as of a status,
// newest first. Learning goes on between them.
func (s *Service) Opinions(ctx context.Context, status *Status) (opinions []Opinion, err error) {
	err = s.withBandit(ctx, status.Name, func(b *bandit) error {
		opinions = nil
		entries, err := s.store.Entries(ctx, b.id, status.Head-opinionDecisions, status.Head)
		for scored := 0; err == nil && len(entries) > 0 && scored < opinionActions; entries = entries[:len(entries)-1] {
			entry := entries[len(entries)-1]
			if entry.Kind != store.OutcomeEntry {
				continue
			}
			err = s.ifRoomFor(ctx, &entry.Decision, func() error {
				opinion, err := b.opinion(ctx, &entry.Decision)
				if opinion != nil {
					opinions, scored = append(opinions, *opinion), scored+len(opinion.Actions)
				}
				return err
			})
		}
		return err
	})
	return opinions, err
}

// opinion returns nil for a decision that the model cannot be asked about.
func (b *bandit) opinion(ctx context.Context, d *store.Decision) (opinion *Opinion, err error) {
	o, unreadable := parseOffer(d.Context, d.Actions)
	var asked ballast.Context = o.context
	if page := pageOf(d.Slate); page != nil && unreadable == nil {
		asked, unreadable = page.Context(o.context, page.Order()[0])
	}
	if unreadable == nil {
		err = b.read(ctx, 0, time.Time{}, func(f *fold) error {
			if means, refused := f.policy.Estimate(asked, o.actions); refused == nil {
				opinion = &Opinion{o.context, d.Is(store.HeldOut), o.actions, d.Chosen, means}
			}
			return nil
		})
	}
	return opinion, err
}
