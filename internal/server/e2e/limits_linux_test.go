package e2e

import (
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
)

var flood = flag.Bool("flood", false, "flood the server at each of its limits, on both databases, which takes minutes")

func ones(count int) string { return "[" + strings.Repeat("1,", count-1) + "1]" }

// statusOf is 0 if no answer came.
func statusOf(err error) int {
	if r, ok := errors.AsType[*refused](err); ok {
		return r.status
	} else if err != nil {
		return 0
	}
	return http.StatusOK
}

func (p *process) peakMiB() int {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	found := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)
	if found == nil {
		p.tb.Fatalf("the server has died: %v", err)
	}
	kiB, _ := strconv.Atoi(string(found[1]))
	return kiB >> 10
}

type assault struct {
	name, line string
	body       func() string
	status     int // unless it is turned away
	quick      bool
}

func assaults() []assault {
	const decide, line = "POST /decisions", `{"actions":["a"],"chosen":0,"reward":1}` + "\n"
	context := func(members string) string { return `{"actions":["a","b"],"context":{` + members + `}}` }
	actions := func(width int) string {
		var list []string
		for i := range 5000 {
			list = append(list, fmt.Sprintf(`{"id":"%d","features":{"v":%s}}`, i, ones(width)))
		}
		return `{"actions":[` + strings.Join(list, ",") + `]}`
	}
	named := func(length, count int) func() string {
		return func() string { return context(`"` + strings.Repeat("k", length) + `":` + ones(count)) }
	}
	return []assault{
		{"a long name", decide, named(100_000, 20_000), 400, true},
		{"two million ones", decide, named(1, 2_000_000), 400, true},
		{"past the limit on an offer", decide, func() string { return actions(125) }, 400, true},
		{"past the limit on a body", decide, named(1, 2_100_000), 413, true},
		{"10,000 features", decide, named(1, 10_000), 200, false},
		{"the longest names", decide, named(800, 20_000), 200, false},
		{"the most features", decide, named(75, 199_999), 200, false},
		{"the most objects", decide, func() string { return context(`"c":[` + strings.Repeat(`{"p":1},`, 99_998) + `{}]`) }, 200, false},
		{"5,000 actions of 80", decide, func() string { return actions(80) }, 200, false},
		{"the largest offer", decide, func() string { return actions(119) }, 200, false},
		{"the most lines", "POST /outcomes", func() string { return strings.Repeat(line, 250_000) }, 200, false},
		{"too many lines", "POST /outcomes", func() string { return strings.Repeat(line, 64<<20/len(line)) }, 400, false},
		{"the largest batch", "POST /outcomes", func() string {
			return strings.Repeat(`{"context":{"t":"`+strings.Repeat("t", 2000)+`"},`+line[1:], 32_000)
		}, 200, false},
		{"a large file that is no model", "PUT /model", func() string { return strings.Repeat("x", 60<<20) }, 400, false},
	}
}

// The server is told nothing of the cap, and has to stay under it anyway.
func TestRequestsAtAndPastEachLimitFitIn512MiB(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		server := serve(t, "--db", location)
		server.must(http.MethodPut, shop, `{"default_reward":0,"reward_window":"1s"}`, nil)
		for _, a := range assaults() {
			if a.quick || *flood {
				t.Run(a.name, func(t *testing.T) { server.withstand(t, a) })
			}
		}
		if *flood {
			server.must(http.MethodPost, shop+"/decisions", `{"id":"large","actions":["a"],"context":{"x":`+ones(199_999)+`}}`, nil)
			server.withstand(t, assault{"lookups", "GET /decisions/large", func() string { return "" }, 200, false})
			server.withstand(t, assault{"retries", "POST /decisions", func() string { return `{"id":"large","actions":["a"]}` }, 409, false})
		}
		server.must(http.MethodPost, shop+"/decisions", `{"actions":["a"]}`, nil)
	})
}

// withstand sends 32 copies at once. Each must be answered or turned away.
func (p *process) withstand(t *testing.T, a assault) {
	method, path, _ := strings.Cut(a.line, " ")
	body := a.body()
	var statuses [32]int
	var took [32]time.Duration
	var callers sync.WaitGroup
	for i := range statuses {
		callers.Go(func() {
			start := time.Now()
			_, err := p.call(method, shop+path, body, nil)
			statuses[i], took[i] = statusOf(err), time.Since(start)
		})
	}
	callers.Wait()
	counts, slowest := map[int]int{}, time.Duration(0)
	for i, status := range statuses {
		counts[status]++
		if status != http.StatusOK {
			slowest = max(slowest, took[i])
		}
	}
	for s := p.status(); s.Pending > 0 || s.Lag > 0; s = p.status() {
		time.Sleep(50 * time.Millisecond)
	}
	peak := p.peakMiB()
	t.Logf("%s: statuses %v, the slowest refusal after %.1f s, peak %d MiB so far", a.name, counts, slowest.Seconds(), peak)
	// A refusal that comes while the body is still being sent may break the
	// connection, and a sender that gets no processor looks stalled.
	if len(body) > 1<<20 {
		counts[http.StatusTooManyRequests] += counts[0] + counts[http.StatusRequestTimeout]
	}
	if peak > 512 || counts[a.status] == 0 && a.status != http.StatusRequestEntityTooLarge || counts[a.status]+counts[http.StatusTooManyRequests] != len(statuses) {
		t.Errorf("%s: want %d or 429, within 512 MiB", a.name, a.status)
	}
}

func TestHealthTellsWhenWritesFail(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, location string) {
		server := serve(t, "--db", location)
		server.must(http.MethodPut, shop, `{"default_reward":0}`, nil)
		// SQLite finds its disk full, and PostgreSQL turns read-only.
		setWritable := func(writable bool) {
			limit := unix.Rlimit{Cur: map[bool]uint64{true: unix.RLIM_INFINITY}[writable], Max: unix.RLIM_INFINITY}
			var err error
			if parsed, _ := url.Parse(location); parsed.Scheme == "postgres" {
				err = storetest.Exec(location+"&default_transaction_read_only=off", fmt.Sprintf(
					`ALTER DATABASE %s SET default_transaction_read_only = %t`, parsed.Path[1:], !writable))
				if !writable && err == nil {
					err = storetest.Exec(location, `SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
						WHERE datname = current_database() AND pid <> pg_backend_pid()`)
				}
			} else {
				err = unix.Prlimit(server.cmd.Process.Pid, unix.RLIMIT_FSIZE, &limit, nil)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		status := func(method, path string) int {
			_, err := server.call(method, path, `{"actions":["a"]}`, nil)
			return statusOf(err)
		}
		setWritable(false)
		await(t, "reads to work", func() bool { return status(http.MethodGet, shop) == http.StatusOK })
		got := fmt.Sprint(status(http.MethodPost, shop+"/decisions"), status(http.MethodGet, "/readyz"), server.metric("ballast_database_up"))
		if want := "503 503 0"; got != want {
			t.Errorf("a write, readiness and the metric are %s, want %s", got, want)
		}
		setWritable(true)
		await(t, "readiness, with no traffic", func() bool { return status(http.MethodGet, "/readyz") == http.StatusOK })
		server.must(http.MethodPost, shop+"/decisions", `{"actions":["a"]}`, nil)
	})
}
