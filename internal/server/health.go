package server

import (
	"errors"
	"net/http"
	"time"

	"github.com/ballast-bandits/ballast/internal/service"
)

const (
	readyTimeout = 2 * time.Second
	panicMemory  = 10 * time.Minute
)

// health stays 200 after a panic. Replicas share their models, so one that made
// them all unready would take the other bandits down, and the rollback too.
type health struct {
	Status string `json:"status" enum:"ok,degraded" doc:"Degraded for ten minutes after a panic."`
	Panics int64  `json:"panics,omitempty" doc:"Since this replica started."`
}

func (s *Server) healthy(c *call) error {
	troubles, status := s.service.Troubles(), "ok"
	if time.Since(troubles.LastPanic) < panicMemory {
		status = "degraded"
	}
	return c.json(http.StatusOK, health{status, troubles.Panics})
}

func (s *Server) ready(c *call) error {
	err := s.service.Ready(c.ctx)
	if err == nil {
		return s.healthy(c)
	}
	reason := "the database does not answer, or does not take writes"
	if refusal, ok := errors.AsType[*service.Refusal](err); ok {
		reason = refusal.Message
	}
	return newProblem(http.StatusServiceUnavailable, "unavailable", "%s", reason)
}
