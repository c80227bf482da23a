package server

import (
	"net/http"
	"sync/atomic"

	"github.com/ballast-bandits/ballast/internal/service"
)

const (
	maxRequest = 4 << 20
	maxBatch   = 64 << 20
	maxModel   = 1 << 30

	maxCalls     = 4096 // in progress at once, with their bodies read
	maxScrapes   = 16   // apart from those, so that an overload can be watched
	maxExports   = 32   // each holds a page of the log
	maxDownloads = 8    // each holds a copy of a model

	// modelCopies is how many times over a model is held while it is uploaded.
	modelCopies = 6
)

// maxModel is the largest upload that the process has the memory for.
func (s *Server) maxModel() int64 {
	if s.options.Memory == 0 {
		return maxModel
	}
	return min(maxModel, max(2*maxRequest, s.options.Memory/modelCopies))
}

func costOfModel(file []byte) (int64, error) { return modelCopies * int64(len(file)), nil }

// budget bounds how many calls run at once.
type budget struct {
	limit int64
	held  atomic.Int64
}

// take reports whether there was room.
func (b *budget) take() bool {
	if b.held.Add(1) > b.limit {
		b.give()
		return false
	}
	return true
}

func (b *budget) give() { b.held.Add(-1) }

func tooLarge(limit int64) error {
	return newProblem(http.StatusRequestEntityTooLarge, "too_large", "the body is larger than this route's limit of %d MiB", limit>>20)
}

func overloaded(format string, args ...any) error {
	return service.Refuse(service.Overloaded, format, args...)
}
