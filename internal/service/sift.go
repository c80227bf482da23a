package service

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/ballast-bandits/ballast/internal/service/digest"
	"github.com/ballast-bandits/ballast/internal/service/store"
)

// A model keeps some of its events whole, each tagged with its place in the log.
// When erasure or retention has removed events from the log, a sift takes them
// out of every stored model. None may be stored meanwhile. Each replica then
// rebuilds its own from the newest snapshot, so they are equal again even if one
// had learned an event and another had only met it erased.

// maxSiftGap is the longest that a model's events outlive retention.
const maxSiftGap = time.Hour

// sifter is a policy that can drop or retag the events that it keeps.
type sifter interface {
	Sift(keep func(tag int64) (newTag int64, kept bool)) (changed int)
}

// sieve is what one sift takes out.
type sieve struct {
	through   int64          // every event up to this entry
	sequences map[int64]bool // and of these entries, where 0 is an upload's
	units     map[digest.Key]bool
}

// siftDue returns when a bandit's models next need sifting.
func siftDue(row *store.Bandit, retention time.Duration) int64 {
	switch {
	case row.Sifts.Asked != row.Sifts.Done:
		return 1
	case row.PrunedChange > row.Sifts.Through:
		return row.Sifts.Time + min(retention/2, maxSiftGap).Microseconds()
	}
	return never
}

// siftInBackground keeps a long sift from holding up the closing of windows.
func (s *Service) siftInBackground(b *bandit) {
	if b.sifting.Swap(true) {
		return
	}
	s.workers.Go(func() {
		defer b.sifting.Store(false)
		ctx, cancel := context.WithTimeout(b.life, modelTimeout)
		defer cancel()
		err := s.contain(b.name, func() error { return s.sift(ctx, b) })
		if err != nil && !errors.Is(err, errStale) && b.life.Err() == nil {
			s.log.Warn("cannot remove erased events from the stored models", "bandit", b.name, "error", err)
			<-time.After(retryInterval)
		}
	})
}

// errOvertaken means that an erasure or another replica's sift has come between.
var errOvertaken = errors.New("the sift has been overtaken")

// sift returns once no stored model holds what had been removed when it was called.
func (s *Service) sift(ctx context.Context, b *bandit) error {
	select {
	case s.rebuilding <- struct{}{}:
		defer func() { <-s.rebuilding }()
	case <-ctx.Done():
		return ctx.Err()
	}
	return s.siftAlone(ctx, b)
}

// siftAlone is sift for a caller that holds s.rebuilding.
func (s *Service) siftAlone(ctx context.Context, b *bandit) error {
	for {
		if err := s.siftOnce(ctx, b); !errors.Is(err, errOvertaken) {
			return err
		}
	}
}

func (s *Service) siftOnce(ctx context.Context, b *bandit) error {
	var models []*store.Kept
	var asked int64
	v := &sieve{sequences: map[int64]bool{}, units: map[digest.Key]bool{}}
	err := s.change(ctx, b, func(l *ledger) (err error) {
		if siftDue(l.row, time.Duration(l.settings.Retention)) > l.now {
			return nil
		}
		var erasures []*store.Erasure
		erasures, models, err = l.tx.BeginSift(l.row)
		for _, e := range erasures {
			v.sequences[e.Sequence], v.units[digest.Key(e.UnitKey)] = true, true
		}
		v.through, asked = l.row.Pruned, l.row.Sifts.Asked
		return err
	})
	if err != nil {
		return err
	}
	if asked == 0 { // another has done it
		return s.store.Wipe(ctx)
	}
	commit := func(apply func(*ledger) error) error {
		return s.change(ctx, b, func(l *ledger) error {
			if l.row.Sifts.Asked != asked {
				return errOvertaken
			}
			err := apply(l)
			asked = l.row.Sifts.Asked
			return err
		})
	}
	for _, kept := range models {
		if err := s.siftStored(ctx, b, *kept, v, commit); err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	err = commit(func(l *ledger) error {
		l.tx.EndSift(l.row, l.now, v.through)
		return nil
	})
	if err != nil {
		return err
	}
	return s.store.Wipe(ctx)
}

// siftStored rewrites one model, if it holds anything that must go. What is
// damaged may hold it too, and so is emptied.
func (s *Service) siftStored(ctx context.Context, b *bandit, kept store.Kept, v *sieve, commit func(func(*ledger) error) error) error {
	stored, err := s.store.Kept(ctx, b.id, kept)
	if err != nil {
		return err
	}
	return s.withCopy(ctx, stored.Size(), func() error {
		var f *fold
		var damage error
		if len(stored.State) > 0 {
			f, damage = foldOf(stored)
		} else {
			model, err := load(stored.File())
			f, damage = &fold{policy: model.Policy}, err
			f.Uploaded = kept.Sequence
		}
		if stored.Err() != nil {
			return stored.Err()
		}
		file := store.Bytes(nil)
		if damage == nil {
			v.siftModel(f)
			file = f.policy.Save
		}
		digested, err := v.siftDigest(stored)
		if err != nil {
			return err
		}
		if same, err := sameFile(stored, file); err != nil || same && bytes.Equal(digested, stored.Digest) {
			return err
		}
		return commit(func(l *ledger) error { return l.tx.Rewrite(l.row, kept, digested, file) })
	})
}

func sameFile(stored *store.Stored, file store.Save) (bool, error) {
	before, after := sha256.New(), sha256.New()
	_, err := io.Copy(before, stored.File())
	err = cmp.Or(err, file(after))
	return bytes.Equal(before.Sum(nil), after.Sum(nil)), err
}

// siftModel takes an event without a tag to be as old as the model's upload.
func (v *sieve) siftModel(f *fold) {
	if policy, ok := f.policy.(sifter); ok {
		policy.Sift(func(tag int64) (int64, bool) { return tag, cmp.Or(tag, f.Uploaded, 1) > v.through && !v.sequences[tag] })
	}
}

func (v *sieve) siftDigest(stored *store.Stored) ([]byte, error) {
	if stored.Digest == nil || len(v.units) == 0 {
		return stored.Digest, nil
	}
	d, damage := digestOf(stored)
	if damage != nil {
		return []byte("emptied"), nil //nolint:nilerr // it stays one that does not load
	}
	for _, key := range slices.Sorted(maps.Keys(v.units)) {
		d.Forget(key)
	}
	return d.MarshalText()
}

// untagged returns an upload without the tags that another log has given its events.
func untagged(file []byte) ([]byte, error) {
	model, err := load(bytes.NewReader(file))
	if err != nil {
		return nil, invalid(err)
	}
	policy, ok := model.Policy.(sifter)
	if !ok || policy.Sift(func(int64) (int64, bool) { return 0, true }) == 0 {
		return file, nil
	}
	saved := bytes.NewBuffer(make([]byte, 0, len(file)))
	err = model.Policy.Save(saved)
	return saved.Bytes(), err
}

// reload rebuilds the model and the digest after a sift. The old ones serve
// until the new ones have caught up.
func (f *follower) reload() error {
	b := f.bandit
	row, err := f.row()
	if err != nil {
		return err
	}
	err = f.withCopy(b.life, b.fold.bytes(), func() error {
		r, err := f.restore(b.life, b, math.MaxInt64)
		if err != nil {
			return err
		}
		g, through := &digesting{digest: r.digest, sequence: r.digested}, max(row.Head, f.position())
		for err == nil && min(r.fold.sequence, g.sequence) < through {
			err = f.eachStep(b.life, b.id, min(r.fold.sequence, g.sequence), through, func(e *step) error { return f.retake(r.fold, g, e) })
		}
		if err != nil {
			return err
		}
		b.digest.restore(g.digest, g.sequence)
		b.mu.Lock()
		defer b.mu.Unlock()
		b.fold, f.sifts = r.fold, row.Sifts.Done
		return nil
	})
	if errors.Is(err, errBehind) || errors.Is(err, errNoRoom) {
		f.forget(b) // the next call or survey loads it from nothing
		f.resurvey.Store(true)
		return b.life.Err()
	}
	return err
}

// retake is take for a model and a digest that nobody else sees yet.
func (f *follower) retake(model *fold, g *digesting, e *step) error {
	if errors.Is(e.unreadable, errNotKept) {
		return errBehind
	}
	if e.Sequence > model.sequence {
		_ = model.take(e) // it has been complained of
	}
	switch {
	case e.Sequence <= g.sequence:
	case e.Kind == store.RollbackEntry:
		return f.rollBackDigest(g, e)
	default:
		g.take(e, false)
	}
	return f.bandit.life.Err()
}

// mustBeSifted refuses to store a model that was made after so many sifts, if
// there has been or is to be another.
func (l *ledger) mustBeSifted(sifts int64) error {
	if l.row.Sifts.Asked != sifts {
		return errStale
	}
	return nil
}

// awaitSifts waits until the live model has been rebuilt after so many sifts.
func (b *bandit) awaitSifts(ctx context.Context, sifts int64) error {
	for {
		now := b.standing.Load()
		if now.loaded && now.sifts >= sifts {
			return nil
		}
		select {
		case <-now.outdated:
		case <-b.life.Done():
			return errStale
		case <-ctx.Done():
			return Refuse(Overloaded, "the model of %s is still being loaded", b.name)
		}
	}
}
