// Package service makes decisions, joins rewards to them, and learns.
//
// The database is the truth. Calls only write to it, and each bandit's model is
// a snapshot plus a fold over the entries of its log, which every replica does
// for itself. Restarts and replicas need nothing more.
package service

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/ballast-bandits/ballast/internal/core/draw"
	"github.com/ballast-bandits/ballast/internal/service/store"
)

// Options are a service's settings. A zero field means the default.
type Options struct {
	Logger *slog.Logger
	// Seed starts the draws, which are no part of any model. Zero is random.
	Seed uint64
	// Now is the clock by which windows close and retention ends.
	Now func() time.Time
	// Poll is how often to look for closed windows and other replicas' work.
	Poll time.Duration
	// SnapshotEvery is the most entries that a restart should have to fold.
	SnapshotEvery int64
	// Memory is the bytes that the process may use. By default there is no limit.
	Memory int64
}

// Service is one replica. It is safe for concurrent use.
type Service struct {
	store   *store.Store
	options Options
	log     *slog.Logger
	random  draw.Stream
	lanes   []chan *write

	memory     memory
	modelBytes atomic.Int64        // that all the models hold
	copies     *semaphore.Weighted // the bytes of models that are being read back, tried or rebuilt
	growing    chan struct{}       // held to fold while the models are crowded
	stored     *semaphore.Weighted // the bytes for parsing stored decisions
	storedHeld atomic.Int64        // the bytes of those that calls wait to parse
	recent     recent
	rebuilding chan struct{} // held during a rollback or a sift

	panics                panics
	rewinds, badSnapshots atomic.Int64
	resurvey              atomic.Bool // every bandit's row is to be read again

	life     context.Context // ends at Close
	end      context.CancelFunc
	workers  sync.WaitGroup
	caughtUp atomic.Bool

	mu      sync.RWMutex
	bandits map[string]*bandit
}

// Start serves the bandits in a store until Close.
func Start(ctx context.Context, db *store.Store, options Options) (*Service, error) {
	options.Poll = cmp.Or(options.Poll, 100*time.Millisecond)
	options.SnapshotEvery = cmp.Or(options.SnapshotEvery, 20_000)
	if options.Now == nil {
		options.Now = time.Now
	}
	s := &Service{
		store: db, options: options, bandits: map[string]*bandit{},
		log:    cmp.Or(options.Logger, slog.New(slog.DiscardHandler)),
		memory: cmp.Or(min(memory(options.Memory), unlimited), unlimited), stored: semaphore.NewWeighted(storedRoom),
		growing: make(chan struct{}, 1), rebuilding: make(chan struct{}, 1),
	}
	s.copies = semaphore.NewWeighted(s.memory.forOne())
	s.recent.steps = map[recentKey]*step{}
	s.random.Seed(cmp.Or(options.Seed, rand.Uint64()))
	s.life, s.end = context.WithCancel(context.WithoutCancel(ctx))
	work := new(agenda)
	if err := s.survey(ctx, work); err != nil {
		s.Close()
		return nil, err
	}
	for range db.Writers() {
		lane := make(chan *write, laneLength)
		s.lanes = append(s.lanes, lane)
		s.workers.Go(func() { s.commitGroups(lane) })
	}
	s.workers.Go(func() { s.keepUp(work) })
	return s, nil
}

// Close stops the background work and saves snapshots. It leaves the store open.
func (s *Service) Close() {
	s.mu.Lock()
	s.end()
	s.mu.Unlock()
	s.workers.Wait()
}

// Healthy reports why the database cannot be read and written, if it cannot.
func (s *Service) Healthy(ctx context.Context) error { return s.store.Check(ctx) }

// readyPatience is how long readiness waits for any one bandit.
const readyPatience = 30 * time.Second

// Ready reports why this replica should get no traffic, if it should not. A
// bandit that is damaged or slow does not keep the others from being served.
func (s *Service) Ready(ctx context.Context) error {
	if err := s.Healthy(ctx); err != nil || s.caughtUp.Load() {
		return err
	}
	for _, b := range s.tracked() {
		now := b.standing.Load()
		if behind := !now.loaded || now.sequence < b.firstHead; behind && b.atStart && !now.healing && time.Since(b.met) < readyPatience {
			return Refuse(Overloaded, "the models are still being loaded")
		}
	}
	s.caughtUp.Store(true)
	return nil
}

func (s *Service) now() int64 { return s.options.Now().UnixMicro() }

func (s *Service) tracked() []*bandit {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Values(s.bandits))
}

func (s *Service) named(name string) *bandit {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.bandits[name]
}

// withBandit calls use on the bandit as this replica knows it, and again for
// as long as that proves out of date.
func (s *Service) withBandit(ctx context.Context, name string, use func(*bandit) error) error {
	b, err := s.named(name), errStale
	if b != nil {
		err = use(b)
	}
	for errors.Is(err, errStale) {
		if b, _, err = s.refresh(ctx, name); err == nil {
			err = use(b)
		}
	}
	return err
}

// withRow is withBandit for a call that needs the bandit's present row.
func (s *Service) withRow(ctx context.Context, name string, use func(*bandit, *store.Bandit) error) error {
	for {
		b, row, err := s.refresh(ctx, name)
		if err == nil {
			err = use(b, row)
		}
		if !errors.Is(err, errStale) {
			return err
		}
	}
}

// refresh reads a bandit's row from the database.
func (s *Service) refresh(ctx context.Context, name string) (*bandit, *store.Bandit, error) {
	if !validName().MatchString(name) {
		return nil, nil, unknownBandit(name)
	}
	asked := time.Now()
	row, err := s.store.Bandit(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil, unknownBandit(name)
	} else if err != nil {
		return nil, nil, err
	}
	b, err := s.track(row, asked)
	return b, row, err
}

// track brings this replica's view of a bandit up to a row, whose reading began
// at a time, and starts to follow its log if it is new.
func (s *Service) track(row *store.Bandit, asked time.Time) (*bandit, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return nil, errClosed
	}
	old := s.bandits[row.Name]
	switch {
	case old == nil:
	case old.isOutdatedBy(row, asked):
		if row.ID <= old.id {
			s.noteRewind(old)
		}
	case old.isOf(row):
		return old, old.observe(row)
	default: // the row is of a deleted namesake
		return old, nil
	}
	b := newBandit(s.life, row)
	b.atStart = s.lanes == nil
	if err := b.observe(row); err != nil {
		b.stop()
		return nil, err
	}
	if old != nil {
		old.stop()
	}
	s.bandits[row.Name] = b
	s.workers.Go(func() { s.follow(b) })
	return b, nil
}

// forget stops following a deleted bandit.
func (s *Service) forget(b *bandit) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.bandits[b.name] == b {
		delete(s.bandits, b.name)
	}
	b.stop()
}

// warn logs a caller's likely mistake, at most once a minute for a bandit.
func (s *Service) warn(b *bandit, message string, args ...any) {
	if minute := time.Now().Unix() / 60; b.warned.Swap(minute) != minute {
		s.log.Warn(message, append([]any{"bandit", b.name}, args...)...)
	}
}
