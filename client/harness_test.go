package client_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/client"
	"github.com/ballast-bandits/ballast/internal/server"
	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/store"
)

const key = "api-key"

// fault stands between a client and the real server for one request.
type fault func(w http.ResponseWriter, r *http.Request, next http.Handler)

// host is a real server and database with a bandit named offers. Faults can be
// put in its way, and its clock can be put forward.
type host struct {
	*httptest.Server
	service *service.Service
	ahead   atomic.Int64
	stop    func()

	mu     sync.Mutex
	faults []fault
	bodies []string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func serve(aggregate string) *host {
	ctx, folder, h := context.Background(), must(os.MkdirTemp("", "ballast")), new(host)
	db := must(store.Open(ctx, filepath.Join(folder, "ballast.db")))
	h.service = must(service.Start(ctx, db, service.Options{
		Seed: 1, Now: func() time.Time { return time.Now().Add(time.Duration(h.ahead.Load())) },
	}))
	must(h.service.Create(ctx, "offers", service.Settings{DefaultReward: &service.DefaultReward{}, Aggregate: aggregate}))
	api := server.New(h.service, server.Options{Keys: server.Keys{API: key, Read: "read-key", Admin: "admin-key"}})
	h.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { h.nextFault(r)(w, r, api) }))
	h.stop = func() {
		h.Close()
		h.service.Close()
		_, _ = db.Close(), os.RemoveAll(folder)
	}
	return h
}

func start(t *testing.T, aggregate string) (*host, *client.Client) {
	h := serve(aggregate)
	t.Cleanup(h.stop)
	return h, h.client(client.Options{Timeout: time.Minute})
}

func (h *host) client(options client.Options) *client.Client {
	options.Key = key
	return must(client.New(h.URL, "offers", options))
}

// inject sets the faults of the next requests, and forgets the earlier ones.
func (h *host) inject(faults ...fault) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.faults, h.bodies = faults, nil
}

func (h *host) nextFault(r *http.Request) (next fault) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	h.mu.Lock()
	defer h.mu.Unlock()
	h.bodies = append(h.bodies, string(body))
	if len(h.faults) == 0 {
		return noFault
	}
	next, h.faults = h.faults[0], h.faults[1:]
	return next
}

// received returns the bodies of the requests since inject.
func (h *host) received() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.bodies
}

func (h *host) status() service.Status { return must(h.service.Status(context.Background(), "offers")) }

func (h *host) lookup(id string) service.Logged {
	return must(h.service.Lookup(context.Background(), "offers", id))
}

func noFault(w http.ResponseWriter, r *http.Request, next http.Handler) { next.ServeHTTP(w, r) }

func loseRequest(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

func loseAnswer(_ http.ResponseWriter, r *http.Request, next http.Handler) {
	next.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

func cutAnswer(w http.ResponseWriter, r *http.Request, next http.Handler) {
	whole := httptest.NewRecorder()
	next.ServeHTTP(whole, r)
	_, _ = w.Write(whole.Body.Bytes()[:10])
	_ = http.NewResponseController(w).Flush()
	panic(http.ErrAbortHandler)
}

func hang(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() }

// reply answers in the server's place.
func reply(status int, body string) fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// afterCommit lets the server do its work before f answers.
func afterCommit(f fault) fault {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(httptest.NewRecorder(), r)
		f(w, r, next)
	}
}

func offer() client.Request {
	return client.Request{Context: ballast.Features{"country": "DE"}, Actions: ballast.Actions("discount", "none", "free-shipping")}
}

func offerWithFallback() client.Request {
	request := offer()
	request.Fallback = "none"
	return request
}
