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

func (h *history) add(now float64, backend int, took float64, r reply) {
	if r == failed || r == lost {
		took = timeout
		h.failures++
	}
	h.calls++
	h.seconds += took
	if backend == 0 {
		h.toFirst[int(now)]++
	}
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
	reply   reply
	done    func(reply)
}

func (s Scenario) run(router Router, seed uint64) (*history, error) {
	arrivals, service := rand.New(rand.NewPCG(seed, 1)), rand.New(rand.NewPCG(seed, 2))
	routing, callers := rand.New(rand.NewPCG(seed, 3)), rand.New(rand.NewPCG(seed, 4))
	h, now := &history{toFirst: make([]float64, int(s.Seconds)+1)}, 0.0
	order := routing.Perm(s.backends) // the same for all clients, and it gives nothing away
	early := slices.DeleteFunc(slices.Clone(order), func(backend int) bool { return backend == s.backends-1 })
	clients := make([]picker, s.Clients)
	for i := range clients {
		clients[i] = router.open(&now, routing, s.backends)
	}
	inFlight, free := make([]int, s.backends), make([][workers]float64, s.backends)
	var flights []flight // in order of ending
	for next := 0.0; next < s.Seconds; next += arrivals.ExpFloat64() / s.Rate {
		for ; len(flights) > 0 && flights[0].end <= next; flights = flights[1:] {
			now = flights[0].end
			inFlight[flights[0].backend]--
			flights[0].done(flights[0].reply)
		}
		now = next
		listed := order
		if now < s.joins {
			listed = early
		}
		backend, done, err := clients[callers.IntN(s.Clients)](listed)
		if err != nil {
			return nil, err
		}
		took, r := s.serve(call{service, backend, inFlight[backend], now, &free[backend]})
		if took >= timeout {
			took, r = timeout, failed
		}
		at, _ := slices.BinarySearchFunc(flights, now+took, func(f flight, end float64) int { return cmp.Compare(f.end, end) })
		flights = slices.Insert(flights, at, flight{now + took, backend, r, done})
		inFlight[backend]++
		h.add(now, backend, took, r)
	}
	return h, nil
}
