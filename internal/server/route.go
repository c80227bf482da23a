package server

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"time"

	"github.com/ballast-bandits/ballast/internal/service"
)

const (
	callTimeout = 10 * time.Second
	bulkTimeout = 10 * time.Minute
	endless     = time.Duration(-1)

	callerLeft = 499 // in metrics and logs, as in nginx's, so that it does not look like an outage
)

// route is a handler with the rules that the server applies around it.
type route struct {
	pattern string // as http.ServeMux takes it
	needs   role
	// maxBody is the largest body, which is read before handle is called.
	// Zero reads none.
	maxBody int64
	// cost is the memory that handling a body takes, by default service.CostOfJSON.
	cost func([]byte) (int64, error)
	// calls bounds how many run at once. Most routes share one bound.
	calls *budget
	// timeout is callTimeout if zero. An endless handler sets its own.
	timeout time.Duration
	// handle answers, or returns an error having written nothing.
	handle func(*call) error

	key  func(*http.Request) string // by default the bearer token
	fail func(*call, *problem)      // by default writeProblem
	doc  operation
}

// call is one request and its answer.
type call struct {
	http.ResponseWriter
	request *http.Request
	ctx     context.Context // ends at the route's timeout
	body    []byte
	status  int
	started bool // whether any of the answer has been written
}

func (c *call) WriteHeader(status int) {
	c.status, c.started = status, true
	c.ResponseWriter.WriteHeader(status)
}

func (c *call) Write(data []byte) (int, error) {
	c.started = true
	return c.ResponseWriter.Write(data)
}

// Unwrap serves http.ResponseController.
func (c *call) Unwrap() http.ResponseWriter { return c.ResponseWriter }

// bandit is the name in the path.
func (c *call) bandit() string { return c.request.PathValue("name") }

// json answers with a value.
func (c *call) json(status int, value any) error {
	return writeJSON(c, status, "application/json", value)
}

func writeJSON(w http.ResponseWriter, status int, contentType string, value any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_, _ = w.Write(append(encoded, '\n')) // the caller may have gone
	return nil
}

// add serves routes.
func (s *Server) add(routes ...route) {
	for _, rt := range routes {
		if rt.key == nil {
			rt.key = bearerToken
		}
		if rt.fail == nil {
			rt.fail = func(c *call, p *problem) { writeProblem(c, p) }
		}
		if rt.cost == nil {
			rt.cost = service.CostOfJSON
		}
		observe := s.metrics.observer(rt.pattern)
		s.mux.HandleFunc(rt.pattern, func(w http.ResponseWriter, r *http.Request) {
			start := time.Now()
			c := &call{ResponseWriter: w, request: r, ctx: r.Context(), status: http.StatusOK}
			err := s.run(&rt, c)
			cutShort := err != nil && c.started
			if cutShort {
				c.status = http.StatusInternalServerError
			} else if err != nil {
				p := s.problemOf(r, err)
				p.setHeaders(w.Header())
				rt.fail(c, p)
			}
			if c.status > http.StatusInternalServerError && r.Context().Err() != nil {
				c.status = callerLeft
			}
			took := time.Since(start)
			observe(c.status, took)
			if s.log.Enabled(c.ctx, slog.LevelDebug) {
				s.log.Debug("request", "route", rt.pattern, "bandit", c.bandit(), "status", c.status, "duration", took)
			}
			if cutShort {
				panic(http.ErrAbortHandler) // so that half an answer cannot pass for the whole
			}
		})
	}
}

func (s *Server) run(rt *route, c *call) (err error) {
	defer func() {
		switch cause := recover(); cause {
		case nil:
		case http.ErrAbortHandler:
			panic(cause)
		default:
			err = s.service.Panicked(c.bandit(), cause)
		}
	}()
	if rt.needs != anyone {
		if err := s.guard.admit(c.request, rt.needs, rt.key(c.request)); err != nil {
			return err
		}
	}
	timeout := cmp.Or(rt.timeout, callTimeout)
	if timeout > transferTimeout {
		c.extend(timeout)
	}
	if rt.maxBody > 0 { // first, so that a slow sender takes nobody's turn
		room := &s.bodies
		if rt.maxBody > maxRequest {
			room = &s.bulkBodies
		}
		upload := room.begin(c)
		defer upload.release()
		if err := upload.read(rt.maxBody); err != nil {
			return err
		}
	}
	if rt.needs != anyone {
		calls := cmp.Or(rt.calls, &s.calls)
		if !calls.take() {
			return overloaded("%d calls are in progress", calls.limit)
		}
		defer calls.give()
	}
	if rt.maxBody > 0 {
		cost, err := rt.cost(c.body)
		if err != nil {
			return err
		}
		release, err := s.roomFor(cost).admit(c.ctx, cost)
		if err != nil {
			return err
		}
		defer release()
	}
	if timeout != endless {
		var cancel context.CancelFunc
		c.ctx, cancel = context.WithTimeout(c.ctx, timeout)
		defer cancel()
	}
	return rt.handle(c)
}

// extend gives the connection more time than the server's own timeouts do.
func (c *call) extend(by time.Duration) {
	control := http.NewResponseController(c)
	// These fail only where there is no connection, and so no timeout.
	_ = control.SetReadDeadline(time.Now().Add(by))
	_ = control.SetWriteDeadline(time.Now().Add(2 * by))
}
