package service

import (
	"bytes"
	"context"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/feature"
	"github.com/ballast-bandits/ballast/internal/store"
)

// Bytes of memory for work on JSON. Something that costs more than all of a
// room has it to itself.
const (
	smallCost  = 256 << 10
	smallRoom  = 48 << 20 // for requests that cost no more, which thus never wait for large ones
	largeRoom  = 96 << 20
	storedRoom = 32 << 20 // for reading stored decisions again

	roomPatience = 2 * time.Second

	// Saving a model takes about three times its size. Past these, that is too
	// much to add to large requests.
	bulkyModel    = 16 << 20
	bulkyDecision = 32 << 10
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
		if dearest = max(dearest, cost); lines > maxBatchLines {
			return 0, invalid(errLongBatch)
		}
	}
	return int64(len(data)+500*lines) + dearest, nil
}

var errNoRoom = Refuse(Overloaded, "the requests in progress leave no memory for this one")

type room struct {
	free *semaphore.Weighted
	size int64
}

func newRoom(size int64) room { return room{semaphore.NewWeighted(size), size} }

// Admit waits a little for room for a request, and returns what gives it back.
func (s *Service) Admit(ctx context.Context, cost int64) (release func(), err error) {
	r := s.small
	if cost > smallCost {
		r = s.large
	}
	if cost = min(cost, r.size); !r.free.TryAcquire(cost) {
		ctx, cancel := context.WithTimeout(ctx, roomPatience)
		defer cancel()
		if r.free.Acquire(ctx, cost) != nil {
			return nil, errNoRoom
		}
	}
	return func() { r.free.Release(cost) }, nil
}

// pauseLargeRequests takes their room, unless a long one keeps it.
func (s *Service) pauseLargeRequests(ctx context.Context) (resume func()) {
	ctx, cancel := context.WithTimeout(ctx, 2*roomPatience)
	defer cancel()
	if s.large.free.Acquire(ctx, s.large.size) != nil {
		return func() {}
	}
	return func() { s.large.free.Release(s.large.size) }
}

// roomFor is a way to call use, which parses a stored decision, once there is room.
type roomFor func(ctx context.Context, d *store.Decision, use func() error) error

// withRoomFor waits for as long as it takes.
func (s *Service) withRoomFor(ctx context.Context, d *store.Decision, use func() error) error {
	cost := costOfStored(d)
	if cost == 0 {
		return use()
	}
	if err := s.stored.free.Acquire(ctx, cost); err != nil {
		return err
	}
	defer s.stored.free.Release(cost)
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
	if s.storedHeld.Add(int64(d.Size)) > storedRoom || s.stored.free.Acquire(ctx, cost) != nil {
		return errNoRoom
	}
	defer s.stored.free.Release(cost)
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
	if context+actions <= smallCost {
		return 0
	}
	return min(context+actions, storedRoom)
}
