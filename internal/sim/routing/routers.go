package routing

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/ballast-bandits/ballast/balance"
)

// Router is a way of picking backends.
type Router struct {
	Name string
	// open makes one client's picker, over backends numbered from 0.
	open func(now *float64, random *rand.Rand, backends int) picker
}

// picker starts a call to one of the listed backends, and returns what to tell
// when it ends. The list only grows.
type picker func(listed []int) (backend int, done func(reply), err error)

// Routers lists package balance, and then its rivals.
func Routers() []Router {
	return []Router{
		{"balance", balanced}, {"peak-ewma", peakEWMA}, {"least-in-flight", leastInFlight},
		{"round-robin", roundRobin}, {"random", atRandom},
	}
}

// told is what a balancer hears of each reply.
var told = map[reply]error{failed: errors.New("the call failed"), missing: balance.Answer("404"), lost: balance.Answer("404")}

func balanced(now *float64, random *rand.Rand, _ int) picker {
	balancer := balance.NewWithClock(func() time.Time { return time.Unix(0, int64(*now*1e9)) })
	balancer.Seed(random.Uint64())
	var names []string
	return func(listed []int) (int, func(reply), error) {
		if len(names) < len(listed) {
			names = nil
			for _, backend := range listed {
				names = append(names, strconv.Itoa(backend))
			}
			balancer.SetBackends(names...)
		}
		call, err := balancer.Pick(nil)
		if err != nil {
			return 0, nil, err
		}
		backend, err := strconv.Atoi(call.Backend)
		return backend, func(r reply) { call.Done(told[r]) }, err
	}
}

// peakEWMA takes the better of two backends drawn at random, by their latency
// times their calls in flight. The latency jumps to any peak, and fades over
// 10 seconds. A failure counts as a timeout, or a quick one would attract calls.
func peakEWMA(now *float64, random *rand.Rand, backends int) picker {
	const memory = 10
	latency, updated, inFlight := make([]float64, backends), make([]float64, backends), make([]float64, backends)
	faded := func(i int) float64 { return math.Exp((updated[i] - *now) / memory) }
	cost := func(i int) float64 {
		if latency[i] == 0 {
			return timeout * inFlight[i]
		}
		return latency[i] * faded(i) * (1 + inFlight[i])
	}
	return func(listed []int) (int, func(reply), error) {
		first := random.IntN(len(listed))
		i, other, started := listed[first], listed[(first+1+random.IntN(len(listed)-1))%len(listed)], *now
		if cost(other) < cost(i) {
			i = other
		}
		inFlight[i]++
		return i, func(r reply) {
			took := *now - started
			if r == failed {
				took = timeout
			}
			inFlight[i]--
			latency[i], updated[i] = max(took, latency[i]*faded(i)+took*(1-faded(i))), *now
		}, nil
	}
}

func leastInFlight(_ *float64, random *rand.Rand, backends int) picker {
	inFlight := make([]int, backends)
	return func(listed []int) (int, func(reply), error) {
		i := listed[slices.MinFunc(random.Perm(len(listed)), func(a, b int) int { return inFlight[listed[a]] - inFlight[listed[b]] })]
		inFlight[i]++
		return i, func(reply) { inFlight[i]-- }, nil
	}
}

func roundRobin(_ *float64, _ *rand.Rand, _ int) picker {
	calls := 0
	return func(listed []int) (int, func(reply), error) {
		calls++
		return calls % len(listed), func(reply) {}, nil
	}
}

func atRandom(_ *float64, random *rand.Rand, _ int) picker {
	return func(listed []int) (int, func(reply), error) {
		return listed[random.IntN(len(listed))], func(reply) {}, nil
	}
}
