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
	open func(now *float64, random *rand.Rand) picker
}

// picker starts a call, and returns what to tell when it ends.
type picker func() (backend int, done func(ok bool), err error)

// Routers lists package balance, and then its rivals.
func Routers() []Router {
	return []Router{{"balance", balanced}, {"peak-ewma", peakEWMA}, {"least-in-flight", leastInFlight}, {"round-robin", roundRobin}}
}

var errFailed = errors.New("the call failed")

func balanced(now *float64, random *rand.Rand) picker {
	names := make([]string, len(means))
	for i, backend := range random.Perm(len(means)) { // the order must give nothing away
		names[i] = strconv.Itoa(backend)
	}
	balancer := balance.NewWithClock(func() time.Time { return time.Unix(0, int64(*now*1e9)) }, names...)
	return func() (int, func(bool), error) {
		call, err := balancer.Pick(nil)
		if err != nil {
			return 0, nil, err
		}
		backend, err := strconv.Atoi(call.Backend)
		return backend, func(ok bool) {
			if ok {
				call.Done(nil)
			} else {
				call.Done(errFailed)
			}
		}, err
	}
}

// peakEWMA takes the better of two backends drawn at random, by their latency
// times their calls in flight. The latency jumps to any peak, and fades over
// 10 seconds. A failure counts as a timeout, or a quick one would attract calls.
func peakEWMA(now *float64, random *rand.Rand) picker {
	const memory = 10
	latency, updated, inFlight := make([]float64, len(means)), make([]float64, len(means)), make([]float64, len(means))
	faded := func(i int) float64 { return math.Exp((updated[i] - *now) / memory) }
	cost := func(i int) float64 {
		if latency[i] == 0 {
			return timeout * inFlight[i]
		}
		return latency[i] * faded(i) * (1 + inFlight[i])
	}
	return func() (int, func(bool), error) {
		i, started := random.IntN(len(means)), *now
		if other := (i + 1 + random.IntN(len(means)-1)) % len(means); cost(other) < cost(i) {
			i = other
		}
		inFlight[i]++
		return i, func(ok bool) {
			took := *now - started
			if !ok {
				took = timeout
			}
			inFlight[i]--
			latency[i], updated[i] = max(took, latency[i]*faded(i)+took*(1-faded(i))), *now
		}, nil
	}
}

func leastInFlight(_ *float64, random *rand.Rand) picker {
	inFlight := make([]int, len(means))
	return func() (int, func(bool), error) {
		i := slices.MinFunc(random.Perm(len(means)), func(a, b int) int { return inFlight[a] - inFlight[b] })
		inFlight[i]++
		return i, func(bool) { inFlight[i]-- }, nil
	}
}

func roundRobin(*float64, *rand.Rand) picker {
	calls := 0
	return func() (int, func(bool), error) {
		calls++
		return calls % len(means), func(bool) {}, nil
	}
}
