package service

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/catalog"
	"github.com/ballast-bandits/ballast/internal/service/store"
)

// trialEvents is how many outcomes a copy of an upload must survive: so many of
// the bandit's latest, and so many that are made up.
const trialEvents = 64

// Upload replaces a bandit's model with a saved one, from which it learns on.
func (s *Service) Upload(ctx context.Context, name string, file []byte) error {
	return s.withRow(ctx, name, func(b *bandit, row *store.Bandit) error {
		err := s.withCopy(ctx, 2*int64(len(file)), func() (err error) {
			if file, err = untagged(file); err != nil {
				return err
			}
			return s.try(ctx, b, row, file)
		})
		if err != nil {
			return err
		}
		return s.change(ctx, b, func(l *ledger) error { return l.tx.AppendModel(l.row, l.now, store.Bytes(file)) })
	})
}

// try does to a copy of a model what the service would: it learns, decides,
// saves and loads. A checksum cannot tell that the numbers make sense.
func (s *Service) try(ctx context.Context, b *bandit, row *store.Bandit, file []byte) error {
	model, err := load(bytes.NewReader(file))
	if err != nil {
		return invalid(err)
	}
	if settings := b.view.Load(); model.Name != settings.Policy || model.Minimize != settings.Minimize {
		return Refuse(Conflict, "the model has policy %s and minimize %t, but the bandit has %s and %t, which are fixed at creation",
			model.Name, model.Minimize, settings.Policy, settings.Minimize)
	}
	if hasOwnLimits(model.Policy) && len(b.view.Load().Limits) == 0 {
		return Refuse(Conflict, `the model has limits, which here are the bandit's to keep: set its "limits" first`)
	}
	trial := fold{policy: model.Policy}
	err = s.eachStep(ctx, b.id, max(row.Pruned, row.Head-trialEvents), row.Head, func(e *step) error {
		if e.Kind != store.OutcomeEntry {
			return nil
		}
		if err := trial.take(e); errors.Is(err, errPolicyPanicked) {
			return invalid(fmt.Errorf("%w: %w", ballast.ErrDamagedModel, err))
		}
		return nil
	})
	if err != nil && !errors.Is(err, errBehind) {
		return err
	}
	if err := exercise(trial.policy, len(file)); err != nil {
		return invalid(err)
	}
	return nil
}

func exercise(policy ballast.Policy, fileBytes int) (err error) {
	defer damagedByPanic(&err)
	actions := []ballast.Action{{ID: "a"}, {ID: "b"}}
	for i := range trialEvents {
		features := ballast.Features{"x": float64(i % 5)}
		// A policy may refuse what is made up. It may not answer nonsense.
		if chances, err := policy.Probabilities(features, actions); err == nil && slices.ContainsFunc(chances, math.IsNaN) {
			return fmt.Errorf("%w: its probabilities are not numbers", ballast.ErrDamagedModel)
		}
		_ = policy.Learn(ballast.Outcome{Context: features, Action: actions[i%2], Reward: float64(i % 3)})
	}
	taught := bytes.NewBuffer(make([]byte, 0, fileBytes+1<<20))
	if err := policy.Save(taught); err != nil {
		return err
	}
	if _, err := load(bytes.NewReader(taught.Bytes())); err != nil {
		return fmt.Errorf("once the model has learned, it no longer loads: %w", err)
	}
	return nil
}

func load(file io.Reader) (model catalog.Model, err error) {
	defer damagedByPanic(&err)
	return catalog.Load(file)
}

func damagedByPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%w: it cannot be used (%v)", ballast.ErrDamagedModel, cause)
	}
}

// loadUpload returns only errors that may pass, such as the database's.
func (s *Service) loadUpload(ctx context.Context, bandit int64, e *step) error {
	ctx, cancel := context.WithTimeout(ctx, modelTimeout)
	defer cancel()
	stored, err := s.store.Upload(ctx, bandit, e.Sequence)
	if errors.Is(err, store.ErrNotFound) {
		e.unreadable = errNotKept
		return nil
	} else if err != nil {
		return err
	}
	if err := s.mayLoad(stored.Size()); err != nil {
		return err
	}
	e.digest = stored.Digest
	uploaded, err := load(stored.File())
	if err == nil {
		err = dropOwnLimits(uploaded.Policy)
	}
	e.policy, e.policyBytes, e.unreadable = uploaded.Policy, stored.Size(), err
	return stored.Err()
}

var errNotKept = errors.New("its model is no longer kept")
