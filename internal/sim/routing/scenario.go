// Package routing simulates calls to backends that slow down, hang and fail,
// and plays routers on them. A router hears of a call only when it ends.
package routing

import (
	"math"
	"math/rand/v2"
)

// Times are in seconds.
const (
	timeout      = 10
	quickFailure = 0.005
	// Trouble comes to the best backend for this part of a scenario.
	troubleStart, troubleEnd = 180, 300
)

// Scenario is a pool of backends under a steady stream of calls.
type Scenario struct {
	Name    string
	Summary string
	Seconds float64
	Rate    float64 // calls a second
	Heals   bool    // whether the first backend is in trouble for a time

	serve func(call) (seconds float64, ok bool)
}

// call is what a backend knows as a call reaches it.
type call struct {
	*rand.Rand
	backend, inFlight int
	time              float64
}

// means are the backends' latencies when nothing is wrong.
var means = []float64{0.4, 0.6, 0.8, 1.1, 1.5}

// usual draws a log-normal latency.
func (c call) usual() float64 {
	const sigma = 0.5
	return means[c.backend] * math.Exp(sigma*c.NormFloat64()-sigma*sigma/2)
}

func (c call) troubled() bool { return c.backend == 0 && c.time >= troubleStart && c.time < troubleEnd }

// Scenarios lists the built-in scenarios.
func Scenarios() []Scenario {
	scenario := func(name, summary string, heals bool, serve func(call) (float64, bool)) Scenario {
		return Scenario{Name: name, Summary: summary, Seconds: 600, Rate: 50, Heals: heals, serve: serve}
	}
	return []Scenario{
		scenario("steady", "5 backends of 400 to 1,500 ms", false, func(c call) (float64, bool) { return c.usual(), true }),
		scenario("hang", "the best hangs for two minutes", true, func(c call) (float64, bool) {
			return onlyIf(!c.troubled(), c.usual(), timeout)
		}),
		scenario("congestion", "each slows by 1 + (in flight / 20)²", false, func(c call) (float64, bool) {
			return c.usual() * (1 + math.Pow(float64(c.inFlight)/20, 2)), true
		}),
		scenario("limit", "each fails at once past 15 in flight", false, func(c call) (float64, bool) {
			return onlyIf(c.inFlight < 15, c.usual(), quickFailure)
		}),
		scenario("crash", "the best fails at once for two minutes", true, func(c call) (float64, bool) {
			return onlyIf(!c.troubled(), c.usual(), quickFailure)
		}),
		scenario("half-hang", "half of the best's calls hang for two minutes", true, func(c call) (float64, bool) {
			return onlyIf(!c.troubled() || c.IntN(2) == 0, c.usual(), timeout)
		}),
		scenario("slowdown", "the best is 5 times slower for two minutes", true, func(c call) (float64, bool) {
			if c.troubled() {
				return 5 * c.usual(), true
			}
			return c.usual(), true
		}),
		scenario("flaky", "each fails one call in 200, by chance", false, func(c call) (float64, bool) {
			return onlyIf(c.IntN(200) > 0, c.usual(), quickFailure)
		}),
		scenario("stalls", "the best as a rule stalls for 8 s in one call of 16", false, func(c call) (float64, bool) {
			if c.backend == 0 && c.IntN(16) == 0 {
				return 8, true
			}
			return c.usual(), true
		}),
		scenario("queues", "each serves 10 calls at once, and the rest wait", false, func(c call) (float64, bool) {
			return c.usual() + means[c.backend]*max(float64(c.inFlight-9), 0)/10, true
		}),
	}
}

func onlyIf(ok bool, success, failure float64) (float64, bool) {
	if ok {
		return success, true
	}
	return failure, false
}
