package balance_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast/balance"
)

func ExampleTransport() {
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Host, r.URL.Path) }))
	defer backend.Close()

	client := &http.Client{Transport: &balance.Transport{Balancer: balance.New(backend.URL)}, Timeout: 10 * time.Second}
	response, err := client.Get("http://search/books")
	if err != nil {
		fmt.Println(err)
		return
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	fmt.Println(string(text), err)
	// Output: search/books <nil>
}

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func TestRealServers(t *testing.T) {
	good := serve(t, func(w http.ResponseWriter, r *http.Request) {
		sent, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "good %s", sent)
	})
	slowBody := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		_ = http.NewResponseController(w).Flush()
		time.Sleep(300 * time.Millisecond)
		fmt.Fprint(w, "slow")
	})
	broken := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	hung := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // so that the server sees its client leave
		<-r.Context().Done()
	})
	cutOff := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "10") })

	balancer := balance.New(broken.URL, hung.URL, slowBody.URL, cutOff.URL, good.Listener.Addr().String())
	client := &http.Client{Transport: &balance.Transport{Balancer: balancer, Base: good.Client().Transport}, Timeout: time.Second}
	var callers sync.WaitGroup
	answered := make([]int, 4)
	for caller := range answered {
		callers.Go(func() {
			for range 250 {
				response, err := client.Post("http://search/", "text/plain", strings.NewReader("query"))
				if err != nil {
					continue
				}
				if text, err := io.ReadAll(response.Body); err == nil && string(text) == "good query" {
					answered[caller]++
				}
				response.Body.Close()
			}
		})
	}
	callers.Wait()
	if total := answered[0] + answered[1] + answered[2] + answered[3]; total < 900 {
		t.Errorf("the good server answered %d of 1,000 calls: %+v", total, balancer.Status())
	}
	for i, status := range balancer.Status() {
		if status.InFlight != 0 || (status.Latency > 0) != (i == 2 || i == 4) || i == 2 && status.Latency < 100*time.Millisecond {
			t.Errorf("%+v", status)
		}
	}
}
