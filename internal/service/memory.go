package service

import (
	"context"
	"fmt"
	"math"
	"time"
)

// A replica with little memory bounds the models by entries in their logs. So
// every replica obeys the smallest, from the same entry on, and they stay equal.
const (
	leastModel = 4 << 20
	roomyModel = 512 << 20 // no policy needs a bound so high
	fitEvery   = time.Second
)

// memory is the bytes that the process may use.
type memory int64

const unlimited = memory(math.MaxInt64 / 4)

// forOne is what one model may hold. As much again is set aside for a copy.
func (m memory) forOne() int64 { return max(leastModel, int64(m/6)) }

// forAll is what the models may hold together.
func (m memory) forAll() int64 { return int64(m / 3) }

// crowded is what they hold when a bound that waits in a log has become urgent.
func (m memory) crowded() int64 { return int64(m / 2) }

// level returns the highest bound under which models of these sizes could each
// double, and still fit together.
func (m memory) level(sizes []int64) int64 {
	for level := m.forOne(); level > leastModel; level /= 2 {
		total := int64(0)
		for _, size := range sizes {
			total += min(level, 2*size)
		}
		if total <= m.forAll() {
			return level
		}
	}
	return leastModel
}

// boundFor returns the bound to log for a model, or 0 for none. One that is far
// below the level keeps its room to grow.
func (m memory) boundFor(size, level int64) int64 {
	if 2*size <= level {
		level = m.forOne()
	}
	if level >= roomyModel {
		return 0
	}
	return level
}

// bounded is a policy that can keep within a number of bytes.
type bounded interface {
	SetMaxBytes(int64) error
}

// sized is a policy that knows about how many bytes it holds. Others are judged
// by their files.
type sized interface {
	Bytes() int64
}

// fit lowers the bounds that this replica cannot afford. It raises one only
// once after starting, or unlike replicas would take turns for ever.
func (s *Service) fit() error {
	bandits := s.tracked()
	sizes := make([]int64, len(bandits))
	for i, b := range bandits {
		sizes[i] = b.bytes.Load()
	}
	level := s.memory.level(sizes)
	for i, b := range bandits {
		if !b.standing.Load().bounded {
			continue
		}
		want, mayRaise := s.memory.boundFor(sizes[i], level), b.atStart && !b.fitted
		differs := func(has int64) bool { return has != want && (mayRaise || want != 0 && (has == 0 || has > want)) }
		if differs(b.maxBytes.Load()) {
			_, err := s.chore(b, func(l *ledger) (bool, error) {
				if differs(l.row.MaxBytes) {
					l.tx.AppendMemory(l.row, l.now, want)
				}
				return false, nil
			})
			if err != nil {
				return err
			}
			s.log.Info("the model's bound now suits this replica's memory", "bandit", b.name, "MiB", want>>20)
		}
		b.fitted = true
	}
	return nil
}

// ModelBytes returns about how much memory a bandit's model holds here.
func (s *Service) ModelBytes(name string) int64 {
	if b := s.named(name); b != nil {
		return b.bytes.Load()
	}
	return 0
}

func (s *Service) weigh(b *bandit, bytes int64) { s.modelBytes.Add(bytes - b.bytes.Swap(bytes)) }

// mayGrow refuses a new bandit or a batch of outcomes while the models hold more than their share.
func (s *Service) mayGrow() error {
	if s.modelBytes.Load() > s.memory.crowded() {
		return s.noMemory("more")
	}
	return nil
}

// mayLoad refuses one more model that would leave too little for anything else.
func (s *Service) mayLoad(bytes int64) error {
	if s.modelBytes.Load()+bytes > int64(s.memory)*3/4 {
		return s.noMemory("a further " + mebibytes(bytes))
	}
	return nil
}

func (s *Service) noMemory(what string) error {
	return Refuse(NoMemory, "the models hold %s of this server's %s, which leaves no room for %s: give it more memory, or delete a bandit",
		mebibytes(s.modelBytes.Load()), mebibytes(int64(s.memory)), what)
}

func mebibytes(bytes int64) string { return fmt.Sprint(bytes>>20, " MiB") }

// withCopy calls use, which holds a copy of a model, once other copies leave room.
func (s *Service) withCopy(ctx context.Context, bytes int64, use func() error) error {
	waiting, cancel := context.WithTimeout(ctx, roomPatience)
	defer cancel()
	share := min(bytes, s.memory.forOne())
	if s.copies.Acquire(waiting, share) != nil {
		return errNoRoom
	}
	defer s.copies.Release(share)
	if err := s.mayLoad(bytes); err != nil {
		return err
	}
	return use()
}
