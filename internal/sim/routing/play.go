package routing

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
)

// Result is how a router fared, as a mean over seeds.
type Result struct {
	Router string `json:"router"`
	// Mean is the latency in milliseconds. A failure counts as a timeout.
	Mean     float64 `json:"mean_ms"`
	Failures float64 `json:"failures"`
	// Recovery is how many seconds after it healed the first backend had half of
	// its former share again, at the worst seed. It is nil if nothing heals.
	Recovery *float64 `json:"recovery_seconds,omitempty"`
}

// Play runs a router once for each of so many seeds in a row.
func (s Scenario) Play(ctx context.Context, router Router, seed uint64, seeds int) (Result, error) {
	result, recovery := Result{Router: router.Name}, 0.0
	for i := range uint64(seeds) {
		h, err := s.run(router, seed+i)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return Result{}, err
		}
		result.Mean += 1000 * h.seconds / float64(h.calls*seeds)
		result.Failures += float64(h.failures) / float64(seeds)
		if s.Heals {
			recovery, result.Recovery = max(recovery, h.recovery()), &recovery
		}
	}
	return result, nil
}

// history is one run.
type history struct {
	calls, failures int
	seconds         float64
	toFirst         []float64 // calls to the first backend, by the second
}

func (h *history) recovery() float64 {
	const window = 5 // seconds
	rate := func(from, to int) (mean float64) {
		for _, calls := range h.toFirst[from:to] {
			mean += calls / float64(to-from)
		}
		return mean
	}
	former, end := rate(troubleStart/2, troubleStart), troubleEnd+window
	for end < len(h.toFirst) && rate(end-window, end) < former/2 {
		end++
	}
	return float64(end - troubleEnd)
}

// flight is a call that has not ended.
type flight struct {
	end     float64
	backend int
	ok      bool
	done    func(bool)
}

func (s Scenario) run(router Router, seed uint64) (*history, error) {
	arrivals, service := rand.New(rand.NewPCG(seed, 1)), rand.New(rand.NewPCG(seed, 2))
	h, now := &history{toFirst: make([]float64, int(s.Seconds)+1)}, 0.0
	pick, inFlight := router.open(&now, rand.New(rand.NewPCG(seed, 3))), make([]int, len(means))
	var flights []flight // in order of ending
	for next := 0.0; next < s.Seconds; next += arrivals.ExpFloat64() / s.Rate {
		for ; len(flights) > 0 && flights[0].end <= next; flights = flights[1:] {
			now = flights[0].end
			inFlight[flights[0].backend]--
			flights[0].done(flights[0].ok)
		}
		now = next
		backend, done, err := pick()
		if err != nil {
			return nil, err
		}
		took, ok := s.serve(call{service, backend, inFlight[backend], now})
		f := flight{now + min(took, timeout), backend, ok && took < timeout, done}
		at, _ := slices.BinarySearchFunc(flights, f.end, func(g flight, end float64) int { return cmp.Compare(g.end, end) })
		flights = slices.Insert(flights, at, f)
		inFlight[backend]++
		if h.calls++; !f.ok {
			took = timeout
			h.failures++
		}
		if h.seconds += took; backend == 0 {
			h.toFirst[int(now)]++
		}
	}
	return h, nil
}
