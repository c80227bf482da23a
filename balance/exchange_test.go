package balance_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/ballast-bandits/ballast/balance"
)

// clientOf has connections of its own, and no proxy unless the test sets one.
func clientOf(t *testing.T, base *http.Transport, backends ...string) (*http.Client, *balance.Transport) {
	transport := &balance.Transport{Balancer: balance.New(backends...), Base: base}
	transport.Balancer.Seed(1)
	client := &http.Client{Transport: transport}
	t.Cleanup(client.CloseIdleConnections)
	return client, transport
}

func get(client *http.Client, url string) (string, error) {
	response, err := client.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return string(text), err
}

func TestABackendThatAnswersWronglyAtOnceIsAvoided(t *testing.T) {
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
	}
	header := func(name, value string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set(name, value)
			_ = http.NewResponseController(w).Flush()
		}
	}
	good := func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(time.Millisecond)
		fmt.Fprint(w, "good")
	}
	for name, wrong := range map[string]http.HandlerFunc{
		"404": status(404), "403": status(403), "421": status(421),
		"gRPC 14":              header("Grpc-Status", "14"),
		"gRPC 12 as a trailer": header(http.TrailerPrefix+"Grpc-Status", "12"),
		"the user's own":       header("Served-By", "placeholder"),
	} {
		t.Run(name, func(t *testing.T) {
			client, transport := clientOf(t, &http.Transport{}, serve(t, wrong).URL, serve(t, good).URL, serve(t, good).URL, serve(t, good).URL)
			if name == "the user's own" {
				transport.Classify = func(r *http.Response) error {
					if r.Header.Get("Served-By") == "placeholder" {
						return errDown
					}
					return balance.Classify(r)
				}
			}
			bad := 0
			for range 200 {
				if text, err := get(client, "http://search/"); err != nil || text != "good" {
					bad++
				}
			}
			if status := transport.Balancer.Status(); bad > 10 || status[0].Healthy {
				t.Errorf("%d of 200 calls went wrong: %+v", bad, status)
			}
		})
	}
}

// slowReader moves a clock as it is read.
type slowReader struct{ clock *atomic.Int64 }

func (r slowReader) Read([]byte) (int, error) {
	r.clock.Add(int64(time.Hour))
	return 0, io.EOF
}

func TestTheCallersOwnFaultsBlameNoOne(t *testing.T) {
	var clock atomic.Int64
	server := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		clock.Add(int64(10 * time.Millisecond))
	})
	for name, spoil := range map[string]func(*http.Request) *http.Request{
		"a body that fails": func(r *http.Request) *http.Request {
			r.Body = io.NopCloser(io.MultiReader(strings.NewReader("half"), iotest.ErrReader(errDown)))
			return r
		},
		"a body that is too short": func(r *http.Request) *http.Request {
			r.Body, r.ContentLength = io.NopCloser(strings.NewReader("half")), 8
			return r
		},
		"a body that is slow": func(r *http.Request) *http.Request {
			r.Body = io.NopCloser(slowReader{&clock})
			return r
		},
		"a bad header": func(r *http.Request) *http.Request {
			r.Header.Set("Name", "two\nlines")
			return r
		},
		"a deadline that has passed": func(r *http.Request) *http.Request {
			ctx, cancel := context.WithTimeout(r.Context(), -1)
			defer cancel()
			return r.WithContext(ctx)
		},
	} {
		t.Run(name, func(t *testing.T) {
			client, transport := clientOf(t, &http.Transport{})
			transport.Balancer = balance.NewWithClock(func() time.Time { return time.Unix(0, clock.Load()) }, server.URL)
			for i := range 30 {
				request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://search/", nil)
				if i >= 20 {
					request = spoil(request)
				}
				response, err := client.Do(request)
				if err == nil {
					response.Body.Close()
				}
				if fails := i >= 20 && name != "a body that is slow"; fails != (err != nil) {
					t.Fatalf("call %d: %v", i, err)
				}
			}
			if s := transport.Balancer.Status()[0]; !s.Healthy || s.InFlight != 0 || s.Latency > time.Second {
				t.Errorf("%+v", s)
			}
		})
	}
}

func TestABackendThatDropsUploadsIsBlamed(t *testing.T) {
	server := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		panic(http.ErrAbortHandler)
	})
	client, transport := clientOf(t, &http.Transport{}, server.URL)
	for range 5 {
		if response, err := client.Post("http://search/", "text/plain", strings.NewReader("query")); err == nil {
			response.Body.Close()
		}
	}
	if s := transport.Balancer.Status()[0]; s.Healthy {
		t.Errorf("%+v", s)
	}
}

func TestATimeoutIsStillATimeout(t *testing.T) {
	hung := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	ofTransport, _ := clientOf(t, &http.Transport{ResponseHeaderTimeout: 10 * time.Millisecond}, hung.URL)
	ofClient, _ := clientOf(t, &http.Transport{}, hung.URL)
	ofClient.Timeout = 10 * time.Millisecond
	for _, client := range []*http.Client{ofTransport, ofClient} {
		if _, err := get(client, "http://search/"); !os.IsTimeout(err) || !errors.Is(err, context.DeadlineExceeded) {
			t.Error(err)
		}
	}
}
