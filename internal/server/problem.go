package server

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/ballast-bandits/ballast/internal/service"
)

// problem is an error as RFC 9457 has it.
type problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Code   string `json:"code" doc:"The reason, as a word that will not change."`
	Detail string `json:"detail"`
}

func (p *problem) Error() string { return p.Detail }

func newProblem(status int, code, format string, args ...any) *problem {
	return &problem{http.StatusText(status), status, code, fmt.Sprintf(format, args...)}
}

var refusalStatus = map[service.Code]int{
	service.Invalid:         http.StatusBadRequest,
	service.UnknownBandit:   http.StatusNotFound,
	service.UnknownDecision: http.StatusNotFound,
	service.LimitReached:    http.StatusConflict,
	service.Conflict:        http.StatusConflict,
	service.Exists:          http.StatusPreconditionFailed,
	service.Pruned:          http.StatusGone,
	service.NoMemory:        http.StatusInsufficientStorage,
	service.Overloaded:      http.StatusTooManyRequests,
}

// problemOf words an error for the caller. The database's own errors may name
// hosts and files, so they go only to the log, at most one a second.
func (s *Server) problemOf(r *http.Request, err error) *problem {
	if p, ok := errors.AsType[*problem](err); ok {
		return p
	}
	if refusal, ok := errors.AsType[*service.Refusal](err); ok {
		return newProblem(refusalStatus[refusal.Code], string(refusal.Code), "%s", refusal.Message)
	}
	if errors.Is(err, service.ErrPanic) {
		return newProblem(http.StatusInternalServerError, "internal_error", "%v", err)
	}
	if now := time.Now().Unix(); r.Context().Err() == nil && s.lastFailure.Swap(now) != now {
		s.log.Error("a call failed", "route", r.Pattern, "error", err)
	}
	return newProblem(http.StatusServiceUnavailable, "unavailable",
		"the database failed or was too slow, so the call may or may not have happened: send it again with the same id")
}

func (p *problem) setHeaders(header http.Header) {
	switch p.Status {
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		header.Set("Retry-After", "1")
	case http.StatusUnauthorized:
		header.Set("WWW-Authenticate", `Bearer realm="ballast"`)
	}
}

func writeProblem(w http.ResponseWriter, p *problem) {
	_ = writeJSON(w, p.Status, "application/problem+json", p) // a problem always encodes
}
