package service

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/pace"
	"github.com/ballast-bandits/ballast/internal/service/store"
)

const (
	// foldPatience is how long a call waits for the model to catch up with the
	// log, before it makes do with an older one.
	foldPatience = 2 * time.Second
	// maxWaiting is how many decisions may wait for one bandit's model.
	maxWaiting = 1024
)

// bandit is what one replica holds in memory of a bandit.
type bandit struct {
	id        int64
	name      string
	created   int64
	firstHead int64     // the log's head when this replica met the bandit
	met       time.Time // and the time
	atStart   bool      // whether readiness waits for it

	life context.Context // ends when it is deleted, or at Close
	stop context.CancelFunc
	wake chan struct{}

	observing sync.Mutex
	history   history // under observing
	rewound   atomic.Bool
	view      atomic.Pointer[view]
	head      atomic.Int64 // the last entry known to be committed
	snapshot  atomic.Int64 // the last snapshot known to be committed
	sifts     atomic.Int64 // known to be done
	sifting   atomic.Bool  // in the background, on this replica
	maxBytes  atomic.Int64 // the last bound known to be logged
	fitted    bool         // whether upkeep has looked at that since the start

	// Only the follower changes these.
	standing atomic.Pointer[standing]
	bytes    atomic.Int64 // that the model holds
	mu       sync.RWMutex
	fold     *fold // nil until it is loaded
	digest   digesting

	pacer pace.Pacer
	usage atomic.Pointer[usage] // as last read, which nothing may change

	handed  handed
	scorers chan struct{} // leaves half of the processors to other bandits
	waiting atomic.Int64
	panics  panics
	warned  atomic.Int64 // when its callers were last complained of
}

// view is a bandit's settings as of a revision.
type view struct {
	*Settings
	offer    []ballast.Action      // of Settings.Actions
	limits   map[string]pace.Limit // of Settings.Limits
	revision int64
	patience time.Time // until when decisions wait for the fold to reach it
}

// standing is what can be known of the fold without waiting for its model.
type standing struct {
	foldState
	loaded        bool
	healing       bool // it had to start from before the newest snapshot
	bounded       bool // the policy can keep within a bound
	needsVariance bool
	sequence      int64
	sifts         int64         // after which the model was loaded
	outdated      chan struct{} // closed when there is a later one
}

func newBandit(life context.Context, row *store.Bandit) *bandit {
	b := &bandit{
		id: row.ID, name: row.Name, created: row.Created, firstHead: row.Head, met: time.Now(),
		wake: make(chan struct{}, 1), scorers: make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/2)),
	}
	b.standing.Store(&standing{outdated: make(chan struct{})})
	b.life, b.stop = context.WithCancel(life)
	return b
}

// observe takes in a committed row, which may be older than one seen before.
func (b *bandit) observe(row *store.Bandit) error {
	b.observing.Lock()
	defer b.observing.Unlock()
	if row.Decisions >= b.history.decisions && row.Revision >= b.history.revision {
		if err := b.observeUsage(row); err != nil {
			return err
		}
	}
	if old := b.view.Load(); old == nil || old.revision < row.Revision {
		settings, err := readSettings(row.Settings)
		if err != nil {
			return err
		}
		offer, err := settings.storedOffer()
		if err != nil {
			return err
		}
		limits, err := settings.paced()
		if err != nil {
			return err
		}
		b.pacer.SetLimits(limits)
		b.view.Store(&view{settings, offer, limits, row.Revision, time.Now().Add(foldPatience)})
		b.history.revision, b.history.settings = row.Revision, row.Settings
	}
	b.snapshot.Store(max(b.snapshot.Load(), row.Snapshot))
	if row.Head >= b.history.head {
		b.maxBytes.Store(row.MaxBytes)
	}
	if row.Decisions > b.history.decisions {
		b.history.decisions, b.history.seen = row.Decisions, time.Now()
	}
	moved, sifted := b.history.reach(row.Head, row.Link), row.Sifts.Done > b.sifts.Load()
	if sifted {
		b.sifts.Store(row.Sifts.Done)
	}
	if moved || sifted {
		b.head.Store(b.history.head)
		select {
		case b.wake <- struct{}{}:
		default:
		}
	}
	return nil
}

// await waits for the fold to reach sequence, but after patience takes any
// that is loaded.
func (b *bandit) await(ctx context.Context, sequence int64, patience time.Time) (*standing, error) {
	for {
		now := b.standing.Load()
		if now.loaded && now.sequence >= sequence {
			return now, nil
		}
		var impatient <-chan time.Time
		if wait := time.Until(patience); wait > 0 {
			impatient = time.After(wait)
		} else if now.loaded {
			return now, nil
		}
		select {
		case <-now.outdated:
		case <-impatient:
		case <-b.life.Done():
			return nil, errStale
		case <-ctx.Done():
			return nil, Refuse(Overloaded, "the model of %s is still being loaded", b.name)
		}
	}
}

// read awaits the model and calls use on it. It stands still meanwhile.
func (b *bandit) read(ctx context.Context, sequence int64, patience time.Time, use func(*fold) error) error {
	if _, err := b.await(ctx, sequence, patience); err != nil {
		return err
	}
	b.mu.RLock()
	defer b.mu.RUnlock()
	return use(b.fold)
}

// score is read for a decision. However slow the policy, it leaves processors
// and the server's calls for the other bandits.
func (b *bandit) score(ctx context.Context, view *view, use func(*fold) error) error {
	defer b.waiting.Add(-1)
	if b.waiting.Add(1) > maxWaiting {
		return Refuse(Overloaded, "%d decisions are waiting for the model of %s", maxWaiting, b.name)
	}
	if _, err := b.await(ctx, max(view.revision, b.firstHead), view.patience); err != nil {
		return err
	}
	select {
	case b.scorers <- struct{}{}:
		defer func() { <-b.scorers }()
	case <-ctx.Done():
		return Refuse(Overloaded, "the model of %s is too slow for the decisions that it is asked for", b.name)
	}
	b.mu.RLock()
	defer b.mu.RUnlock()
	return use(b.fold)
}
