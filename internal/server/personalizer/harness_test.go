package personalizer_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast/internal/server"
	"github.com/ballast-bandits/ballast/internal/server/personalizer"
	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

const (
	base          = "/personalizer/v1.0"
	configuration = base + "/configurations/service"
	keyHeader     = "Ocp-Apim-Subscription-Key"
	twoActions    = `"actions":[{"id":"a","features":[{"size":1}]},{"id":"b","features":[{"size":2}]}]`
)

// host is a real server and database, with a clock that a test can put forward.
type host struct {
	t       *testing.T
	url     string
	service *service.Service
	ahead   atomic.Int64
}

func start(t *testing.T, location string, keys server.Keys) *host {
	t.Helper()
	h := &host{t: t}
	var err error
	h.service, err = service.Start(t.Context(), storetest.Open(t, location), service.Options{
		Seed: 1, Poll: 5 * time.Millisecond, Now: func() time.Time { return time.Now().Add(time.Duration(h.ahead.Load())) },
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(h.service.Close)
	web := httptest.NewServer(server.New(h.service, server.Options{Keys: keys}))
	t.Cleanup(web.Close)
	h.url = web.URL
	return h
}

func startKeyless(t *testing.T) *host { return start(t, storetest.SQLite(t), server.Keys{}) }

type answer struct {
	status int
	header http.Header
	body   string
}

// send makes a call, with headers as names and values, and follows no redirect.
func (h *host) send(method, path, body string, headers ...string) answer {
	h.t.Helper()
	request, err := http.NewRequestWithContext(h.t.Context(), method, h.url+path, strings.NewReader(body))
	if err != nil {
		h.t.Fatal(err)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		h.t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		h.t.Fatal(err)
	}
	return answer{response.StatusCode, response.Header, strings.TrimSuffix(string(text), "\n")}
}

func (h *host) expect(status int, method, path, body string, headers ...string) answer {
	h.t.Helper()
	got := h.send(method, path, body, headers...)
	if got.status != status {
		h.t.Fatalf("%s %s: got %d %s, want %d", method, path, got.status, got.body, status)
	}
	return got
}

func (h *host) rank(base, body string) (response personalizer.RankResponse) {
	h.t.Helper()
	if err := json.Unmarshal([]byte(h.expect(http.StatusCreated, http.MethodPost, base+"/rank", body).body), &response); err != nil {
		h.t.Fatal(err)
	}
	return response
}

// event sends a reward or an activation, and checks what became of it.
func (h *host) event(path, body, want string, headers ...string) {
	h.t.Helper()
	got := h.expect(http.StatusNoContent, http.MethodPost, base+"/events/"+path, body, headers...)
	if status := got.header.Get("Ballast-Status"); status != want {
		h.t.Errorf("%s %s is %q, want %q", path, body, status, want)
	}
}

func (h *host) status(name string) service.Status {
	h.t.Helper()
	status, err := h.service.Status(h.t.Context(), name)
	if err != nil {
		h.t.Fatal(err)
	}
	return status
}

func (h *host) lookup(event string) service.Logged {
	h.t.Helper()
	found, err := h.service.Lookup(h.t.Context(), personalizer.Default, event)
	if err != nil {
		h.t.Fatal(err)
	}
	return found
}

// closeWindows lets an hour pass, and waits until the default bandit has
// learned what it will.
func (h *host) closeWindows() service.Status {
	h.t.Helper()
	h.ahead.Add(int64(time.Hour))
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if status := h.status(personalizer.Default); status.Pending == 0 && status.Lag == 0 {
			return status
		}
	}
	h.t.Fatal("the windows did not close")
	return service.Status{}
}

// checkError checks an error body's code and a part of its message.
func (a answer) checkError(t *testing.T, status int, code, message string) {
	t.Helper()
	var body struct {
		Error struct{ Code, Message string }
	}
	err := json.Unmarshal([]byte(a.body), &body)
	if err != nil || a.status != status || body.Error.Code != code || !strings.Contains(body.Error.Message, message) ||
		a.header.Get("Content-Type") != "application/json" {
		t.Errorf("got %d %s, want %d %s with %q", a.status, a.body, status, code, message)
	}
}
