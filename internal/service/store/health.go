package store

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"
)

const (
	// A write that succeeded this lately is proof enough.
	successMemory = time.Second
	// A write that failed this lately, with none succeeding since, is believed
	// over a probe, which may fit where the real ones do not.
	failureMemory = 3 * time.Second
	// After a failure, a probe must find this much room.
	probeBytes = 256 << 10
)

// health is how the latest writes went.
type health struct {
	mu      sync.Mutex
	writing int // transactions in progress
	last    time.Time
	failure error // of the last
}

func (h *health) begin() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.writing++
}

// end takes the database's own error, if any, and whether a change was committed.
func (h *health) end(changed bool, failure error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.writing--
	if changed || failure != nil && !errors.Is(failure, context.Canceled) {
		h.last, h.failure = time.Now(), failure
	}
}

// Check reports why the database cannot be read and written, if it cannot. It
// goes by the latest writes, and makes one of its own if there has been none.
func (s *Store) Check(ctx context.Context) error {
	s.health.mu.Lock()
	busy, age, failure := s.health.writing > 0, time.Since(s.health.last), s.health.failure
	s.health.mu.Unlock()
	size := 8
	switch {
	case failure != nil && (busy || age < failureMemory):
		return failure
	case failure != nil:
		size = probeBytes
	case busy || age < successMemory:
		return s.read(ctx, Statement{sql: `SELECT 1`})
	}
	probe := make([]byte, size)
	_, _ = rand.Read(probe) // it never fails, and cannot be compressed
	return s.Update(ctx, func(tx *Tx) error {
		tx.write(`UPDATE pulse SET probe = ? WHERE id = 1`, probe)
		tx.write(`UPDATE pulse SET probe = ? WHERE id = 1`, probe[:8])
		return nil
	})
}
