package service

import (
	"context"
	"time"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/service/digest"
	"github.com/ballast-bandits/ballast/internal/service/store"
)

// Observe is Status and ReadDigest together, without waiting for a fold that
// lags. It costs one row of the database, however many decisions are stored.
func (s *Service) Observe(ctx context.Context, name string, use func(*Status, *digest.Digest)) error {
	return s.withRow(ctx, name, func(b *bandit, row *store.Bandit) error {
		model, err := b.await(ctx, 0, time.Time{})
		if err != nil {
			return err
		}
		status, err := s.status(b, row, model)
		if err == nil {
			b.digest.read(func(d *digest.Digest) { use(&status, d) })
		}
		return err
	})
}

// ReadDigest calls use on a bandit's digest as this replica has it, if it knows
// the bandit. Learning waits meanwhile, and use must not keep the digest.
func (s *Service) ReadDigest(name string, use func(*digest.Digest)) {
	b := s.named(name)
	if b != nil {
		b.digest.read(use)
	}
}

// Estimate returns the mean that this replica's model now expects of each
// action, or nil if the model cannot be asked about them.
func (s *Service) Estimate(ctx context.Context, name string, asked ballast.Context, actions []ballast.Action) (means []float64, err error) {
	err = s.withBandit(ctx, name, func(b *bandit) error {
		return b.read(ctx, 0, time.Time{}, func(f *fold) error {
			if estimates, refused := f.policy.Estimate(asked, actions); refused == nil {
				means = estimates
			}
			return nil
		})
	})
	return means, err
}
