// Package server is the decision service's HTTP face: routes, keys, limits and
// metrics.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ballast-bandits/ballast/internal/service"
)

const (
	headerTimeout   = 10 * time.Second
	transferTimeout = 30 * time.Second // to read a request, or to write an answer
	idleTimeout     = 2 * time.Minute
	drainTimeout    = 15 * time.Second
	maxHeaderBytes  = 64 << 10
)

// Options are a server's settings.
type Options struct {
	Keys Keys
	// AnyHost lets a server without keys answer to any name. Otherwise it
	// answers only to localhost and IP addresses, so that a web page cannot
	// reach it by pointing a name of its own here.
	AnyHost bool
	// Memory is the bytes that the process may use, if that is known.
	Memory int64
	Logger *slog.Logger
}

// Server is an http.Handler for a service.
type Server struct {
	service *service.Service
	options Options
	log     *slog.Logger
	mux     *http.ServeMux
	guard   *guard
	metrics *metrics

	calls                   budget
	small, large, downloads room
	bodies, bulkBodies      uploads
	lastFailure             atomic.Int64 // when one was last logged, in Unix seconds
}

// New returns the server of a service, which the caller still has to close.
func New(svc *service.Service, options Options) *Server {
	s := &Server{
		service: svc, options: options, mux: http.NewServeMux(),
		log:   cmp.Or(options.Logger, slog.New(slog.DiscardHandler)),
		guard: newGuard(options), metrics: newMetrics(svc),
		calls:  budget{limit: maxCalls},
		bodies: uploads{limit: options.share(maxHeldBytes)}, bulkBodies: uploads{limit: options.share(maxBatch)},
		small: newRoom(options.share(smallRoom)), large: newRoom(options.share(largeRoom)),
		downloads: newRoom(max(options.share(downloadRoom), options.Memory/modelCopies)),
	}
	s.mux.HandleFunc(noRoute, s.refuseRoute)
	api := s.apiRoutes()
	s.add(api...)
	s.add(openAPIRoute(api))
	s.add(s.dashboardRoutes()...)
	s.add(s.personalizerRoutes()...)
	s.add(s.ofrepRoutes()...)
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mux.ServeHTTP(w, joinEndpoint(r))
}

// Serve answers on listener until ctx ends, and then lets the calls in progress
// finish. It speaks TLS if config is not nil.
func (s *Server) Serve(ctx context.Context, listener net.Listener, config *tls.Config) error {
	server := &http.Server{
		Handler: s, TLSConfig: config, ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: headerTimeout, ReadTimeout: transferTimeout, WriteTimeout: 2 * transferTimeout,
		IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes,
	}
	failed := make(chan error, 1)
	go func() {
		if config != nil {
			failed <- server.ServeTLS(listener, "", "")
		} else {
			failed <- server.Serve(listener)
		}
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.log.Info("shutting down")
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	err := server.Shutdown(drain)
	if errors.Is(err, context.DeadlineExceeded) {
		s.log.Warn("cutting off the calls that are still in progress")
		return server.Close()
	}
	return err
}

const noRoute = "/"

// refuseRoute words net/http's 404 and 405 as problem documents.
func (s *Server) refuseRoute(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		if _, pattern := s.mux.Handler(&http.Request{Method: method, Host: r.Host, URL: r.URL}); pattern != noRoute {
			allowed = append(allowed, method)
		}
	}
	p := newProblem(http.StatusNotFound, "unknown_route", "there is no route %.200q: /openapi.json lists them", r.URL.Path)
	if allow := strings.Join(allowed, ", "); allow != "" {
		w.Header().Set("Allow", allow)
		p = newProblem(http.StatusMethodNotAllowed, "method_not_allowed", "this route takes %s, not %.20s", allow, r.Method)
	}
	writeProblem(w, p)
}
