package service

import (
	"bytes"
	"errors"
	"time"

	"github.com/ballast-bandits/ballast/internal/service/store"
)

// A failover to a standby that lags, or a restore, takes the database back in
// time, and its log then goes on from an earlier point. A replica notices by a
// row that does not continue what it has seen, or by an entry that does not
// follow the last that it folded. It then drops all that it holds of the bandit,
// and meets it anew.

// errRewound means that the log no longer holds an entry that this replica has seen.
var errRewound = errors.New("the database has gone back in time")

// history is the latest that a replica knows to have been committed for a bandit.
type history struct {
	head      int64
	link      store.Link
	decisions int64
	revision  int64
	pacing    string
	settings  []byte
	seen      time.Time // when it last moved
}

// continues reports whether a row may come from the history that b has seen.
func (b *bandit) continues(row *store.Bandit) bool {
	b.observing.Lock()
	defer b.observing.Unlock()
	return b.isOf(row) && b.history.leadsTo(row) && row.Sifts.Done >= b.sifts.Load()
}

// isOutdatedBy is for a row whose reading began at a time. What b has seen since
// may rightly be ahead of it.
func (b *bandit) isOutdatedBy(row *store.Bandit, asked time.Time) bool {
	b.observing.Lock()
	defer b.observing.Unlock()
	if !b.isOf(row) {
		return b.met.Before(asked) || row.ID > b.id
	}
	return b.history.seen.Before(asked) && !b.history.leadsTo(row)
}

// isOf looks beyond the id, which a restored database gives out again.
func (b *bandit) isOf(row *store.Bandit) bool {
	return row.ID == b.id && row.Created == b.created && row.Name == b.name
}

func (h *history) leadsTo(row *store.Bandit) bool {
	switch {
	case row.Head < h.head, row.Revision < h.revision, row.Decisions < h.decisions:
		return false
	case row.Head == h.head && !row.Link.Agrees(h.link):
		return false
	}
	return row.Revision > h.revision || bytes.Equal(row.Settings, h.settings)
}

func (h *history) reach(sequence int64, link store.Link) (moved bool) {
	moved = sequence > h.head
	if moved {
		h.head, h.link, h.seen = sequence, link, time.Now()
	}
	return moved
}

// folded notes the last entry in the model, which may be beyond any row yet read.
func (b *bandit) folded(f *fold) error {
	b.observing.Lock()
	defer b.observing.Unlock()
	b.history.reach(f.sequence, f.Link)
	b.head.Store(b.history.head)
	if f.sequence == b.history.head && !f.Link.Agrees(b.history.link) {
		return errRewound
	}
	return nil
}

// startOver forgets a bandit whose log has gone back. The next call or survey
// loads it again.
func (s *Service) startOver(b *bandit) {
	s.noteRewind(b)
	s.forget(b)
}

func (s *Service) noteRewind(b *bandit) {
	if b.life.Err() == nil && !b.rewound.Swap(true) {
		s.log.Warn("the log has gone back, as after a failover or a restore, so the model is rebuilt from what is left",
			"bandit", b.name, "head_before", b.head.Load())
		s.rewinds.Add(1)
		s.resurvey.Store(true)
	}
}
