package service

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/ballast-bandits/ballast/internal/service/store"
)

const (
	snapshotInterval = 30 * time.Second
	retryInterval    = 250 * time.Millisecond
	complaintGap     = 10 * time.Second
	readTimeout      = 10 * time.Second
	modelTimeout     = 5 * time.Minute // to read or write a model, which may be 1 GiB
	lastSaveTimeout  = 5 * time.Second
	// snapshotRest keeps a large model from spending over a tenth of its time being saved.
	snapshotRest = 9
	// publishGap is how stale a bandit's standing may get within a slow page.
	publishGap = 20 * time.Millisecond
)

// follower folds one bandit's log into its model and its digest. While the
// bandit is idle, it sleeps.
type follower struct {
	*Service
	bandit     *bandit
	sifts      int64     // that had been done when the model was loaded
	healing    bool      // the newest snapshot was no use, and is still to be replaced
	unsaved    time.Time // since when the stored snapshot has been behind, or zero
	saveAfter  time.Time // the earliest time for the next
	published  time.Time
	complained time.Time
}

func (s *Service) follow(b *bandit) {
	f := &follower{Service: s, bandit: b}
	defer s.weigh(b, 0)
	for b.life.Err() == nil {
		var alarm <-chan time.Time
		wake := b.wake
		err := s.contain(b.name, f.catchUp)
		if errors.Is(err, errRewound) {
			s.startOver(b)
		} else if err != nil && b.life.Err() == nil {
			f.complain("cannot follow the log", err)
			alarm, wake = time.After(retryInterval), nil
		} else if wait, needed := f.nextSnapshot(); needed {
			alarm = time.After(wait)
		}
		select {
		case <-wake:
		case <-alarm:
		case <-b.life.Done():
		}
	}
	if _, needed := f.nextSnapshot(); needed && s.life.Err() != nil && !b.rewound.Load() {
		// Without it, the next start only has more to fold.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(s.life), lastSaveTimeout)
		defer cancel()
		_ = f.save(ctx)
	}
}

func (f *follower) complain(message string, err error) {
	if time.Since(f.complained) > complaintGap {
		f.complained = time.Now()
		f.log.Warn(message, "bandit", f.bandit.name, "error", err)
	}
}

// position is the last entry that both the model and the digest have taken in.
func (f *follower) position() int64 { return min(f.bandit.fold.sequence, f.bandit.digest.sequence) }

func (f *follower) catchUp() error {
	b := f.bandit
	for {
		var err error
		switch wait, needed := f.nextSnapshot(); {
		case b.fold == nil:
			err = f.load()
		case f.sifts < b.sifts.Load():
			err = f.reload()
		case needed && wait <= 0:
			err = f.save(b.life)
		case f.position() >= b.head.Load():
			return nil
		case f.modelBytes.Load() > f.memory.crowded():
			err = f.advanceAlone()
		default:
			err = f.advance()
		}
		if errors.Is(err, errBehind) {
			err = f.load()
		}
		if err == nil {
			err = b.folded(b.fold)
		}
		if b.fold != nil {
			f.publish()
		}
		if err != nil {
			return err
		}
	}
}

// advanceAlone lets only one model grow at a time. Its lower bound waits at the
// log's head.
func (f *follower) advanceAlone() (err error) {
	select {
	case f.growing <- struct{}{}:
		defer func() { <-f.growing }()
	case <-f.bandit.life.Done():
		return f.bandit.life.Err()
	}
	for head := f.bandit.head.Load(); err == nil && f.position() < head; {
		err = f.advance()
	}
	return err
}

// advance takes in some of the next entries.
func (f *follower) advance() error {
	b := f.bandit
	steps := b.handed.run(f.position())
	if len(steps) == 0 {
		return f.eachStep(b.life, b.id, f.position(), math.MaxInt64, f.take)
	}
	for _, e := range steps {
		if err := f.take(e); err != nil {
			return err
		}
	}
	return nil
}

// publish wakes those who wait for the fold.
func (f *follower) publish() {
	model := f.bandit.fold
	_, canBound := model.policy.(bounded)
	f.published = time.Now()
	f.weigh(f.bandit, model.bytes())
	close(f.bandit.standing.Swap(&standing{
		foldState: model.foldState, loaded: true, healing: f.healing, bounded: canBound, needsVariance: model.needsVariance(),
		sequence: f.position(), sifts: f.sifts, outdated: make(chan struct{}),
	}).outdated)
}

func (f *follower) take(e *step) error {
	b := f.bandit
	if e.Sequence > b.fold.sequence && !e.Link.Follows(b.fold.Link) {
		return errRewound
	}
	if errors.Is(e.unreadable, errNotKept) && !f.healing {
		return errBehind // a snapshot should cover it
	}
	if e.Sequence > b.digest.sequence && e.Kind != store.RollbackEntry {
		b.digest.take(e, false)
	}
	if e.Sequence > b.fold.sequence {
		err := b.learn(e)
		if errors.Is(err, errPolicyPanicked) {
			err = f.Panicked(b.name, err)
		}
		if err != nil {
			f.complain("an entry of the log cannot be learned, and is skipped", fmt.Errorf("entry %d: %w", e.Sequence, err))
		}
	}
	if e.Sequence > b.digest.sequence { // a rollback, which the model must not wait for
		if err := f.rollBackDigest(&b.digest, e); err != nil {
			return err
		}
	}
	if time.Since(f.published) > publishGap {
		f.publish()
	}
	return b.life.Err()
}

func (b *bandit) learn(e *step) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.fold.take(e)
}

func (f *follower) row() (*store.Bandit, error) {
	b := f.bandit
	ctx, cancel := context.WithTimeout(b.life, readTimeout)
	defer cancel()
	current, row, err := f.refresh(ctx, b.name)
	if err == nil && (current != b || row.ID != b.id) {
		return nil, errStale
	}
	return row, err
}

// load starts from the newest snapshots that are sound. What retention has
// removed since those were made is lost to them.
func (f *follower) load() error {
	b := f.bandit
	row, err := f.row() // first, so that a snapshot made meanwhile covers what is pruned
	if err != nil {
		return err
	}
	if b.fold == nil {
		f.sifts = row.Sifts.Done
	}
	r, err := f.restore(b.life, b, math.MaxInt64)
	if err != nil {
		return err
	}
	if b.fold != nil && max(row.Pruned, min(r.fold.sequence, r.digested)) <= f.position() {
		if f.healing {
			return fmt.Errorf("entry %d is missing, and no snapshot covers it", f.position()+1)
		}
		f.healing = true // and so go on without an upload that is gone
		return nil
	}
	f.healing = min(r.fold.sequence, r.digested) < row.Snapshot
	if b.fold != nil && b.fold.sequence > r.fold.sequence {
		r.fold = new(*b.fold)
	}
	if lost := row.Pruned - r.fold.sequence; lost > 0 {
		f.log.Error("retention has removed entries that no sound snapshot holds, so the model lacks them: upload one",
			"bandit", b.name, "entries", lost)
		r.fold.sequence, r.fold.Link, r.fold.Lost = row.Pruned, 0, r.fold.Lost+lost
		present := b.view.Load().tuning()
		present.MaxBytes = row.MaxBytes
		if err := r.fold.setTuning(present); err != nil {
			return err
		}
	}
	b.digest.restore(r.digest, max(r.digested, row.Pruned))
	b.mu.Lock()
	defer b.mu.Unlock()
	b.fold = r.fold
	return nil
}

// nextSnapshot says whether one is needed, and how soon. They keep restarts
// short, and let retention go on, since it prunes only behind the newest.
func (f *follower) nextSnapshot() (wait time.Duration, needed bool) {
	b := f.bandit
	if b.fold == nil || b.fold.sequence != b.digest.sequence {
		return 0, false
	}
	behind := b.fold.sequence - b.snapshot.Load()
	if behind < 0 || behind == 0 && !f.healing {
		f.unsaved = time.Time{}
		return 0, false
	}
	if f.unsaved.IsZero() {
		f.unsaved = time.Now()
	}
	interval := snapshotInterval
	if retention := time.Duration(b.view.Load().Retention); retention > 0 {
		interval = min(interval, max(retention, f.options.Poll))
	}
	if f.healing || behind >= f.options.SnapshotEvery {
		interval = 0
	}
	return max(interval-time.Since(f.unsaved), time.Until(f.saveAfter)), true
}

// save lets learning go on if it fails, unless the log has gone back.
func (f *follower) save(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, modelTimeout)
	defer cancel()
	b, start := f.bandit, time.Now()
	err := f.contain(b.name, func() error {
		return f.withCopy(ctx, b.fold.bytes(), func() error { return f.saveSnapshot(ctx, b, f.sifts) })
	})
	rest := snapshotRest * time.Since(start)
	switch {
	case err == nil:
		f.healing, f.unsaved = false, time.Time{}
	case errors.Is(err, errRewound):
		return err
	case errors.Is(err, store.ErrNotFound), errors.Is(err, errStale), errors.Is(err, context.Canceled):
		rest = max(rest, retryInterval) // another replica has overtaken it, or the bandit is gone
	default:
		f.complain("cannot save a snapshot", err)
		rest = max(rest, complaintGap)
	}
	f.saveAfter = time.Now().Add(rest)
	return nil
}
