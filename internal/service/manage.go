package service

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"sync"
	"time"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/service/store"
)

// validName takes 4 MB to compile, which the other commands should not wait for.
var validName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_.-]{0,99}$`) })

// Create makes a bandit unless one has the name, and reports whether it did.
func (s *Service) Create(ctx context.Context, name string, settings Settings) (created bool, err error) {
	policy, encoded, err := prepare(name, &settings)
	if err != nil {
		return false, err
	}
	return s.create(ctx, name, policy, encoded, "")
}

// prepare completes and checks settings, and returns the untrained model
// and the settings as they are stored.
func prepare(name string, settings *Settings) (untrained ballast.Policy, encoded []byte, err error) {
	if !validName().MatchString(name) {
		return untrained, nil, Refuse(Invalid, `%.100q cannot be a bandit's name: use up to 100 letters, digits, "_", "-" and ".", `+
			`and start with neither of the last two`, name)
	}
	settings.fillDefaults()
	if err := settings.check(); err != nil {
		return untrained, nil, invalid(err)
	}
	policy, err := settings.newPolicy()
	if err != nil {
		return untrained, nil, invalid(err)
	}
	if untrained, err = settings.newPolicy(); err != nil {
		return untrained, nil, err
	}
	// Try now what the fold will do later, when it is too late to refuse.
	if err := retune(policy, tuning{}, settings.tuning()); err != nil {
		return untrained, nil, Refuse(Invalid, "policy %s: %v", settings.Policy, err)
	}
	switch _, revises := policy.(reviser); {
	case revises:
		settings.LateRewards = cmp.Or(settings.LateRewards, LateLearn)
	case settings.LateRewards != LateLearn:
		settings.LateRewards = LateLog
	default:
		return untrained, nil, Refuse(Invalid, `policy %s cannot correct a reward that it has learned, so late_rewards must be "log"`, settings.Policy)
	}
	encoded, err = json.Marshal(settings)
	return untrained, encoded, err
}

func (s *Service) create(ctx context.Context, name string, untrained ballast.Policy, settings []byte, declared string) (created bool, err error) {
	err = s.store.Update(ctx, func(tx *store.Tx) error {
		row, err := tx.Create(name, settings, s.now())
		created = row != nil
		if !created {
			return err
		}
		tx.AppendSettings(row, row.Created, settings)
		tx.Declare(row, declared)
		if err := s.begin(tx, row, untrained); err != nil {
			return err
		}
		tx.Save(row)
		return nil
	})
	return created, err
}

// purgePatience is how long a deletion waits for a bandit's rows to go.
const purgePatience = 2 * time.Second

// Delete removes a bandit and frees its name. A large one's rows go in the background.
func (s *Service) Delete(ctx context.Context, name string) error {
	return s.withBandit(ctx, name, func(b *bandit) error {
		err := s.change(ctx, b, func(l *ledger) error {
			l.row.Name = ""
			return nil
		})
		if err != nil {
			return err
		}
		s.forget(b)
		for more, start := true, time.Now(); more && time.Since(start) < purgePatience; {
			more, _ = s.purge(b.id) // what fails is tried again in the background
		}
		return nil
	})
}

// Inspect calls use on a bandit's live model and its version. Learning waits
// meanwhile, and use must neither keep the policy nor call Decide or Learn.
func (s *Service) Inspect(ctx context.Context, name string, use func(policy ballast.Policy, version int64) error) error {
	return s.withRow(ctx, name, func(b *bandit, row *store.Bandit) error {
		if err := b.awaitSifts(ctx, row.Sifts.Done); err != nil {
			return err
		}
		return b.read(ctx, row.Head, time.Now().Add(foldPatience), func(f *fold) error { return use(f.policy, f.Version) })
	})
}
