package service

import (
	"bytes"
	"context"
	"time"

	"golang.org/x/sync/semaphore"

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
)

// CostOfJSON estimates the memory that it takes to parse a request, expand its
// features and score them.
func CostOfJSON(data []byte) int64 {
	size, objects := feature.MeasureJSON(data)
	return int64(4*len(data) + 200*size.Values + 350*objects + min(size.NameBytes, feature.MaxNameBytes+feature.MaxOfferNameBytes))
}

// CostOfBatch is the same for JSON Lines, which are expanded one at a time.
func CostOfBatch(data []byte) int64 {
	var lines, dearest int64
	for line := range bytes.Lines(data) {
		lines, dearest = lines+1, max(dearest, CostOfJSON(line))
	}
	return int64(len(data)) + 500*lines + dearest
}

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
			return nil, Refuse(Overloaded, "the requests in progress leave no memory for this one")
		}
	}
	return func() { r.free.Release(cost) }, nil
}

// withRoomFor calls use, which parses a stored decision, once there is room.
func (s *Service) withRoomFor(ctx context.Context, d *store.Decision, use func() error) error {
	const surelySmall = 1 << 10
	if d.Size > surelySmall {
		if cost := min(CostOfJSON(d.Context)+CostOfJSON(d.Actions), s.stored.size); cost > smallCost {
			if err := s.stored.free.Acquire(ctx, cost); err != nil {
				return err
			}
			defer s.stored.free.Release(cost)
		}
	}
	return use()
}
