package server

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/ballast-bandits/ballast/internal/service"
)

// Bytes of memory for requests, in a process that has fullMemory or more.
const (
	smallRoom    = 48 << 20 // for small ones, which thus never wait for the large
	largeRoom    = 96 << 20
	downloadRoom = 64 << 20 // for copies of models that are being sent
	fullMemory   = 400 << 20

	roomPatience = 2 * time.Second
)

// share scales one of the above to the process's memory.
func (o *Options) share(bytes int64) int64 {
	if o.Memory == 0 {
		return bytes
	}
	return bytes * min(o.Memory, fullMemory) / fullMemory
}

// room is memory that calls share. One that costs more than all of it has it alone.
type room struct {
	free *semaphore.Weighted
	size int64
}

func newRoom(size int64) room { return room{semaphore.NewWeighted(size), size} }

// admit waits a little for room, and returns what gives it back.
func (r room) admit(ctx context.Context, cost int64) (release func(), err error) {
	cost = min(cost, r.size)
	if !r.free.TryAcquire(cost) {
		ctx, cancel := context.WithTimeout(ctx, roomPatience)
		defer cancel()
		if r.free.Acquire(ctx, cost) != nil {
			return nil, overloaded("the requests in progress leave no memory for this one")
		}
	}
	return func() { r.free.Release(cost) }, nil
}

func (s *Server) roomFor(cost int64) room {
	if cost > service.SmallCost {
		return s.large
	}
	return s.small
}
