package behaviour_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast"
)

// workload is a cycle of linear rounds with named actions and numeric features.
type workload struct {
	contexts []ballast.Features
	signals  []float64
	actions  []ballast.Action
	random   *rand.Rand
	next     int
}

func newWorkload(actions, features int) *workload {
	w := &workload{actions: ballast.Actions(numbered("action", actions)...), random: rand.New(rand.NewPCG(1, 1))}
	names := numbered("x", features)
	for range min(256, 1_000_000/features) {
		context, signal := ballast.Features{}, 0.0
		for _, name := range names {
			signal = w.random.NormFloat64()
			context[name] = signal
		}
		w.contexts, w.signals = append(w.contexts, context), append(w.signals, signal)
	}
	return w
}

// run makes decisions, and learns from each.
func (w *workload) run(b *testing.B, bandit *ballast.Bandit, events int) {
	for range events {
		w.next = (w.next + 1) % len(w.contexts)
		d, err := bandit.Decide(w.contexts[w.next], w.actions)
		if err == nil {
			err = bandit.Learn(d.Outcome(w.signals[w.next]*float64(d.Index%3-1) + w.random.ExpFloat64()))
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}

func (w *workload) trained(b *testing.B, events int) *ballast.Bandit {
	bandit := newBandit(b, ballast.Options{})
	w.run(b, bandit, events)
	return bandit
}

func BenchmarkDecideAndLearn(b *testing.B) {
	w := newWorkload(10, 20)
	bandit := w.trained(b, 10_000)
	b.ReportAllocs()
	for b.Loop() {
		w.run(b, bandit, 1)
	}
}

// curved makes the workload's rewards need every model: an interaction, slopes
// that drift, and levels by category that wander.
func (w *workload) curved(b *testing.B, bandit *ballast.Bandit, events int) {
	for range events {
		w.next++
		context := w.contexts[w.next%len(w.contexts)]
		x, y, client := w.random.NormFloat64(), w.random.NormFloat64(), w.random.IntN(len(w.actions))
		context["x0"], context["x1"], context["x2"] = x, y, w.actions[client].ID
		d, err := bandit.Decide(context, w.actions)
		if err == nil {
			level := math.Sin(float64(w.next)/800 + float64(client*d.Index))
			err = bandit.Learn(d.Outcome(2*math.Tanh(x*y)*float64(d.Index%3-1) + 0.5*level + w.random.ExpFloat64()))
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkAllModelsAtWork(b *testing.B) {
	w, bandit := newWorkload(10, 20), newBandit(b, ballast.Options{})
	w.curved(b, bandit, 50_000)
	for b.Loop() {
		w.curved(b, bandit, 1)
	}
}

// BenchmarkLongestWait reports how long a Learn has held up a decision, at worst.
// It needs two idle cores.
func BenchmarkLongestWait(b *testing.B) {
	w, bandit := newWorkload(10, 20), newBandit(b, ballast.Options{})
	var done atomic.Bool
	longest := make(chan time.Duration)
	go func() {
		var worst time.Duration
		for !done.Load() {
			start := time.Now()
			bandit.Options() // takes the lock that decisions take
			worst = max(worst, time.Since(start))
		}
		longest <- worst
	}()
	for b.Loop() {
		w.curved(b, bandit, 1)
	}
	done.Store(true)
	b.ReportMetric(float64(<-longest)/1e6, "longest-ms")
}

// BenchmarkAge times a bandit of ten million events against one of a
// million, in turns so that both meet the same machine.
func BenchmarkAge(b *testing.B) {
	const batch = 100_000
	w := newWorkload(10, 20)
	old := w.trained(b, 10_000_000)
	var saved bytes.Buffer
	if err := w.trained(b, 1_000_000).Save(&saved); err != nil {
		b.Fatal(err)
	}
	var spent [2]time.Duration
	for b.Loop() {
		young, err := ballast.Load(bytes.NewReader(saved.Bytes()))
		if err != nil {
			b.Fatal(err)
		}
		for i, bandit := range []*ballast.Bandit{young, old} {
			start := time.Now()
			w.run(b, bandit, batch)
			spent[i] += time.Since(start)
		}
	}
	b.ReportMetric(float64(spent[0])/float64(b.N*batch), "young-ns/event")
	b.ReportMetric(float64(spent[1])/float64(b.N*batch), "old-ns/event")
	b.ReportMetric(float64(spent[1])/float64(spent[0]), "old/young")
	b.ReportMetric(float64(saved.Len())/(1<<20), "young-MiB")
	saved.Reset()
	if err := old.Save(&saved); err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(float64(saved.Len())/(1<<20), "old-MiB")
}

// BenchmarkSize times a decision plus an update against the size of a request.
func BenchmarkSize(b *testing.B) {
	for _, size := range [][2]int{
		{2, 20}, {10, 20}, {100, 20}, {1000, 20}, {5000, 20},
		{10, 4}, {10, 60}, {10, 100}, {10, 1000}, {10, 10_000},
	} {
		b.Run(fmt.Sprintf("actions=%d/features=%d", size[0], size[1]), func(b *testing.B) {
			w := newWorkload(size[0], size[1])
			bandit := w.trained(b, min(20_000, 10_000_000/size[1]))
			var times []time.Duration
			for b.Loop() {
				start := time.Now()
				w.run(b, bandit, 1)
				times = append(times, time.Since(start))
			}
			slices.Sort(times)
			b.ReportMetric(float64(times[len(times)/2]), "p50-ns")
			b.ReportMetric(float64(times[len(times)*99/100]), "p99-ns")
		})
	}
}

// BenchmarkParallelDecide is for running with -cpu 1,2,….
func BenchmarkParallelDecide(b *testing.B) {
	w := newWorkload(10, 20)
	bandit := w.trained(b, 10_000)
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for i := 0; pb.Next(); i++ {
			if _, err := bandit.Decide(w.contexts[i%len(w.contexts)], w.actions); err != nil {
				b.Error(err)
			}
		}
	})
}

// BenchmarkMemory reports the live heap after wide input, and the late regret.
func BenchmarkMemory(b *testing.B) {
	const rounds = 300_000
	for name, w := range map[string]world{
		"100,000 features": signalled(wideWords),
		"10,000 actions":   wideCatalogue,
		"endless ids": func(random *rand.Rand, t int) round {
			r := signalled(func(on bool, _ *rand.Rand, _ int) ballast.Features {
				return ballast.Features{"on": on, "ids": numbered(fmt.Sprint(t, "-"), 10)}
			})(random, t)
			r.actions = append(slices.Clone(r.actions[:2]), ballast.Action{ID: fmt.Sprint(t)})
			return r
		},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				bandit := newBandit(b, ballast.Options{})
				b.ReportMetric(play(b, bandit, w, rounds).regret(rounds*9/10, rounds), "late-regret")
				runtime.GC()
				var stats runtime.MemStats
				runtime.ReadMemStats(&stats)
				b.ReportMetric(float64(stats.HeapAlloc)/(1<<20), "MiB")
				runtime.KeepAlive(bandit)
			}
		})
	}
}
