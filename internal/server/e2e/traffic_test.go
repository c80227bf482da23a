package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/event"
	"github.com/ballast-bandits/ballast/internal/service"
)

// trafficSettings sum rewards, so that one counted twice would show, and close
// windows all the time.
const (
	trafficSettings = `{"default_reward":0,"late_rewards":"log","reward_window":"300ms"}`
	trafficWindow   = 300 * time.Millisecond
)

// traffic is callers who send each call to any server until one acknowledges
// it, and never again, and who remember what they were told.
type traffic struct {
	t        *testing.T
	servers  []atomic.Pointer[process]
	callers  sync.WaitGroup
	stopping atomic.Bool
	retries  atomic.Int64

	mu       sync.Mutex
	promises map[string]promise
}

// promise is what a caller has been told of one decision.
type promise struct {
	service.Decision
	total float64
	count int       // of the rewards in total
	late  []float64 // in order
}

func startTraffic(t *testing.T, servers ...*process) *traffic {
	tr := &traffic{t: t, servers: make([]atomic.Pointer[process], len(servers)), promises: map[string]promise{}}
	for i, p := range servers {
		tr.servers[i].Store(p)
	}
	servers[0].must(http.MethodPut, shop, trafficSettings, nil)
	for caller := range uint64(16) {
		tr.callers.Go(func() {
			random := rand.New(rand.NewPCG(caller, 0))
			for n := 0; !tr.stopping.Load(); n++ {
				tr.visit(fmt.Sprint(caller, "-", n), random)
			}
		})
	}
	t.Cleanup(tr.stop)
	return tr
}

func (tr *traffic) visit(id string, random *rand.Rand) {
	var p promise
	started := time.Now()
	tr.post(random, "/decisions", fmt.Sprintf(`{"id":%q,"context":{"x":%v},"actions":["a","b","c"]}`, id, random.Float64()), &p.Decision)
	for r := range random.IntN(3) {
		if r > 0 && time.Since(started) >= trafficWindow {
			break // so that a correction is its decision's last change
		}
		value := float64(1 + random.IntN(50*(1+p.Index)))
		var receipt service.Receipt
		tr.post(random, "/decisions/"+id+"/rewards", fmt.Sprintf(`{"id":"%d","value":%v}`, r, value), &receipt)
		if receipt.Status == service.Late {
			p.late = append(p.late, value)
		} else {
			p.total, p.count = p.total+value, p.count+1
		}
	}
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.promises[id] = p
}

func (tr *traffic) post(random *rand.Rand, path, body string, result any) {
	for tr.t.Context().Err() == nil {
		server := tr.servers[random.IntN(len(tr.servers))].Load()
		if server.ending.Load() {
			time.Sleep(time.Millisecond)
			continue
		}
		_, err := server.call(http.MethodPost, shop+path, body, result)
		if err == nil {
			return
		}
		if r, ok := errors.AsType[*refused](err); ok && r.header.Get("Retry-After") == "" {
			tr.t.Errorf("%s: %v", path, err)
			return
		}
		tr.retries.Add(1)
		time.Sleep(10 * time.Millisecond)
	}
}

func (tr *traffic) visits() int {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return len(tr.promises)
}

func (tr *traffic) awaitVisits(more int) {
	tr.t.Helper()
	want := tr.visits() + more
	await(tr.t, "more visits", func() bool { return tr.visits() >= want })
}

func (tr *traffic) stop() {
	tr.stopping.Store(true)
	tr.callers.Wait()
}

// verify ends the traffic. The log must hold just what was acknowledged, and
// each server's model must be the library's fold over it, bit for bit.
func (tr *traffic) verify() {
	t, first := tr.t, tr.servers[0].Load()
	tr.stop()
	await(t, "windows to close", func() bool { return first.status().Pending == 0 })
	var want service.Status
	lines := tr.read("/log")
	for _, line := range lines {
		p, promised := tr.promises[line.ID]
		delete(tr.promises, line.ID)
		if !promised || !p.keptBy(line) {
			t.Fatalf("the log has %+v and the caller was told %+v", line, p)
		}
		want.Decisions, want.Rewards, want.Late = want.Decisions+1, want.Rewards+int64(p.count), want.Late+int64(len(p.late))
	}
	if len(tr.promises) > 0 || want.Rewards == 0 || tr.retries.Load() == 0 {
		t.Fatalf("%d decisions are lost, with %d rewards and %d retries", len(tr.promises), want.Rewards, tr.retries.Load())
	}
	var model bytes.Buffer
	if err := tr.fold(lines).Save(&model); err != nil {
		t.Fatal(err)
	}
	for i := range tr.servers {
		server := tr.servers[i].Load()
		await(t, "the fold", func() bool { return server.status().Lag == 0 })
		if got := server.status(); got.Decisions != want.Decisions || got.Learned != want.Decisions || got.Rewards != want.Rewards || got.Late != want.Late {
			t.Errorf("server %d counts %+v, want %+v", i, got, want)
		}
		if !bytes.Equal(server.must(http.MethodGet, shop+"/model", "", nil), model.Bytes()) {
			t.Errorf("the model of server %d is not a fresh fold over the log", i)
		}
	}
	t.Logf("%d decisions, %d rewards in time and %d late, %d retries", want.Decisions, want.Rewards, want.Late, tr.retries.Load())
}

func (tr *traffic) read(route string) (lines []event.Line) {
	for text := range bytes.Lines(tr.servers[0].Load().must(http.MethodGet, shop+route, "", nil)) {
		var line event.Line
		if err := json.Unmarshal(text, &line); err != nil {
			tr.t.Fatal(err)
		}
		lines = append(lines, line)
	}
	return lines
}

// fold teaches the library the log. A reward that came in time, but was stored
// just after its window closed, is a correction with a place of its own.
func (tr *traffic) fold(lines []event.Line) *ballast.Bandit {
	fresh, lastChange, steps := ballast.New(), map[string]int64{}, map[int64]func() error{}
	for _, line := range tr.read("/changes") {
		lastChange[line.ID] = line.Sequence
	}
	for _, line := range lines {
		outcome := ballast.Outcome{Tag: line.Sequence, Context: line.Context, Action: line.Actions[line.Chosen], Reward: *line.Reward}
		if len(line.Corrections) > 0 {
			tr.t.Logf("%s has a correction", line.ID)
			outcome.Reward -= line.Corrections[0].Value
			steps[lastChange[line.ID]] = func() error { return fresh.Revise(outcome, *line.Reward) }
		}
		steps[line.Sequence] = func() error { return fresh.Learn(outcome) }
	}
	for _, sequence := range slices.Sorted(maps.Keys(steps)) {
		if err := steps[sequence](); err != nil {
			tr.t.Fatal(err)
		}
	}
	return fresh
}

func (p promise) keptBy(line event.Line) bool {
	return line.Chosen == p.Index && slices.Equal(line.Probabilities, p.Probabilities) && line.ModelVersion == p.ModelVersion &&
		*line.Reward == p.total && (line.Status == event.Rewarded) == (p.count > 0) &&
		slices.EqualFunc(line.LateRewards, p.late, func(r event.Received, value float64) bool { return r.Value == value })
}
