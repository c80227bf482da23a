package server

import (
	"errors"
	"net/http"
	"time"

	"github.com/ballast-bandits/ballast/internal/service"
)

const readyTimeout = 2 * time.Second

type health struct {
	Status string `json:"status" enum:"ok"`
}

func healthy(c *call) error { return c.json(http.StatusOK, health{"ok"}) }

func (s *Server) ready(c *call) error {
	err := s.service.Ready(c.ctx)
	if err == nil {
		return healthy(c)
	}
	reason := "the database does not answer, or does not take writes"
	if refusal, ok := errors.AsType[*service.Refusal](err); ok {
		reason = refusal.Message
	}
	return newProblem(http.StatusServiceUnavailable, "unavailable", "%s", reason)
}
