package service

import (
	"bytes"
	"context"
	"time"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/service/store"
)

const (
	// SmallCost is the most bytes of memory that work on a small request takes.
	SmallCost = 256 << 10
	// storedRoom is for reading stored decisions again. One that costs more has it to itself.
	storedRoom = 32 << 20

	roomPatience = 2 * time.Second
)

// CostOfJSON estimates the memory that it takes to parse a request, expand its
// features and score them. It refuses one that cannot be within the limits on
// features, which thus never waits for room.
func CostOfJSON(data []byte) (int64, error) {
	const (
		mostValues = feature.MaxValues + feature.MaxOfferValues + 10*ballast.MaxActions
		mostNames  = feature.MaxNameBytes + feature.MaxOfferNameBytes
		escaping   = 8 // the most by which JSON's names overstate their features'
	)
	size, objects := feature.MeasureJSON(data)
	cost := int64(4*len(data) + 200*size.Values + 350*objects + min(size.NameBytes, mostNames))
	switch {
	case size.Values > mostValues:
		return cost, Refuse(Invalid, "there are more features than the limits of %d in a context and %d in all the actions, "+
			"counting each element of an array", feature.MaxValues, feature.MaxOfferValues)
	case size.NameBytes > escaping*mostNames:
		return cost, invalid(feature.Size{NameBytes: size.NameBytes}.Check())
	}
	return cost, nil
}

// CostOfBatch is the same for JSON Lines, which are expanded one at a time.
func CostOfBatch(data []byte) (int64, error) {
	lines, dearest := 0, int64(0)
	for line := range bytes.Lines(data) {
		cost, _ := CostOfJSON(line) // parsing names the line that is past a limit
		if line[0] == '{' {
			lines++
		}
		dearest = max(dearest, cost)
		if lines > MaxBatchLines {
			return 0, invalid(errLongBatch)
		}
	}
	return int64(len(data)+500*lines) + dearest, nil
}

var errNoRoom = Refuse(Overloaded, "the requests in progress leave no memory for this one")

// roomFor is a way to call use, which parses a stored decision, once there is room.
type roomFor func(ctx context.Context, d *store.Decision, use func() error) error

// withRoomFor waits for as long as it takes.
func (s *Service) withRoomFor(ctx context.Context, d *store.Decision, use func() error) error {
	cost := costOfStored(d)
	if cost == 0 {
		return use()
	}
	if err := s.stored.Acquire(ctx, cost); err != nil {
		return err
	}
	defer s.stored.Release(cost)
	return use()
}

// ifRoomFor is for a call, which may be a small one about a large decision. Few
// may wait, since each holds its decision meanwhile, and not for long.
func (s *Service) ifRoomFor(ctx context.Context, d *store.Decision, use func() error) error {
	cost := costOfStored(d)
	if cost == 0 {
		return use()
	}
	defer s.storedHeld.Add(-int64(d.Size))
	ctx, cancel := context.WithTimeout(ctx, roomPatience)
	defer cancel()
	if s.storedHeld.Add(int64(d.Size)) > storedRoom || s.stored.Acquire(ctx, cost) != nil {
		return errNoRoom
	}
	defer s.stored.Release(cost)
	return use()
}

// costOfStored is 0 for a decision that is small.
func costOfStored(d *store.Decision) int64 {
	const surelySmall = 1 << 10
	if d.Size <= surelySmall {
		return 0
	}
	context, _ := CostOfJSON(d.Context) // an earlier release had no limits
	actions, _ := CostOfJSON(d.Actions)
	if context+actions <= SmallCost {
		return 0
	}
	return min(context+actions, storedRoom)
}
