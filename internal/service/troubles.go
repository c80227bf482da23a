package service

import (
	"errors"
	"runtime/debug"
	"sync/atomic"
	"time"
)

// ErrPanic is what a caller is told of a panic. The log has the cause.
var ErrPanic = errors.New("the server has met a fault of its own, which its log describes")

// Troubles are what has gone wrong on this replica since it started.
type Troubles struct {
	Panics       int64
	LastPanic    time.Time
	Rewinds      int64 // bandits that were loaded again, since their logs had gone back
	BadSnapshots int64 // that did not load when they were read back
}

// Troubles returns the present counts.
func (s *Service) Troubles() Troubles {
	return Troubles{s.panics.count.Load(), timeIfAny(s.panics.last.Load()), s.rewinds.Load(), s.badSnapshots.Load()}
}

type panics struct{ count, last atomic.Int64 }

// add reports whether this is the first within a second.
func (p *panics) add() bool {
	now := time.Now().UnixMicro()
	p.count.Add(1)
	return p.last.Swap(now)/1e6 != now/1e6
}

// Panicked counts and logs a panic, for a bandit if there is one of the name.
// Call it in the deferred function that has recovered, for the stack's sake.
func (s *Service) Panicked(name string, cause any) error {
	if b := s.named(name); b != nil {
		b.panics.add()
	}
	if s.panics.add() {
		s.log.Error("a panic", "bandit", name, "cause", cause, "stack", string(debug.Stack()))
	}
	return ErrPanic
}

// contain turns a panic of background work into its error, so that one bandit's
// fault does not end the process.
func (s *Service) contain(name string, work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = s.Panicked(name, cause)
		}
	}()
	return work()
}
