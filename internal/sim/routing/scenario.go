// Package routing simulates calls to backends that slow down, hang and fail,
// and plays routers on them. A router hears of a call only when it ends.
package routing

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Times are in seconds.
const (
	timeout      = 10
	quickFailure = 0.005
	// Trouble comes to the best backend for this part of a scenario.
	troubleStart, troubleEnd = 180, 300
)

// workers is how many calls a backend that queues serves at once.
const workers = 4

// Scenario is a pool of backends under a steady stream of calls.
type Scenario struct {
	Name    string
	Summary string
	Seconds float64
	Rate    float64 // calls a second, from all clients together
	Clients int     // each with a router of its own
	Heals   bool    // whether the first backend is in trouble for a time

	backends int
	joins    float64 // when the last backend is first listed
	serve    func(call) (seconds float64, r reply)
}

// reply is how a call ends.
type reply int

const (
	answered reply = iota
	failed
	missing // a 404 that is true, as every backend would say
	lost    // a 404 that is the backend's fault; a router cannot tell it from a true one
)

// call is what a backend knows as a call reaches it.
type call struct {
	*rand.Rand
	backend, inFlight int
	time              float64
	workers           *[workers]float64 // when each is next free
}

// means are the backends' latencies when nothing is wrong.
var means = []float64{0.4, 0.6, 0.8, 1.1, 1.5}

func (c call) usual() float64 { return c.logNormal(means[c.backend]) }

func (c call) logNormal(mean float64) float64 {
	const sigma = 0.5
	return mean * math.Exp(sigma*c.NormFloat64()-sigma*sigma/2)
}

// queued waits for the backend's first free worker. The work is done even if
// the caller has timed out.
func (c call) queued(mean float64) (float64, reply) {
	first := slices.Index(c.workers[:], slices.Min(c.workers[:]))
	c.workers[first] = max(c.workers[first], c.time) + c.logNormal(mean)
	return c.workers[first] - c.time, answered
}

func (c call) troubled() bool { return c.backend == 0 && c.time >= troubleStart && c.time < troubleEnd }

// Scenarios lists the built-in scenarios.
func Scenarios() []Scenario {
	scenario := func(name, summary string, heals bool, serve func(call) (float64, reply)) Scenario {
		return Scenario{Name: name, Summary: summary, Seconds: 600, Rate: 50, Clients: 1, Heals: heals, backends: len(means), serve: serve}
	}
	// Ten backends that take 100 ms have room for 400 calls a second.
	fleet := func(name, summary string, backends int, joins float64, serve func(call) (float64, reply)) Scenario {
		return Scenario{Name: name, Summary: summary, Seconds: 120, Rate: 280, Clients: 200, backends: backends, joins: joins, serve: serve}
	}
	equal := func(c call) (float64, reply) { return c.queued(0.1) }
	return []Scenario{
		scenario("steady", "5 backends of 400 to 1,500 ms", false, func(c call) (float64, reply) { return c.usual(), answered }),
		scenario("hang", "the best hangs for two minutes", true, func(c call) (float64, reply) {
			return onlyIf(!c.troubled(), c.usual(), timeout)
		}),
		scenario("congestion", "each slows by 1 + (in flight / 20)²", false, func(c call) (float64, reply) {
			return c.usual() * (1 + math.Pow(float64(c.inFlight)/20, 2)), answered
		}),
		scenario("limit", "each fails at once past 15 in flight", false, func(c call) (float64, reply) {
			return onlyIf(c.inFlight < 15, c.usual(), quickFailure)
		}),
		scenario("crash", "the best fails at once for two minutes", true, func(c call) (float64, reply) {
			return onlyIf(!c.troubled(), c.usual(), quickFailure)
		}),
		scenario("half-hang", "half of the best's calls hang for two minutes", true, func(c call) (float64, reply) {
			return onlyIf(!c.troubled() || c.IntN(2) == 0, c.usual(), timeout)
		}),
		scenario("slowdown", "the best is 5 times slower for two minutes", true, func(c call) (float64, reply) {
			if c.troubled() {
				return 5 * c.usual(), answered
			}
			return c.usual(), answered
		}),
		scenario("flaky", "each fails one call in 200, by chance", false, func(c call) (float64, reply) {
			return onlyIf(c.IntN(200) > 0, c.usual(), quickFailure)
		}),
		scenario("stalls", "the best as a rule stalls for 8 s in one call of 16", false, func(c call) (float64, reply) {
			if c.backend == 0 && c.IntN(16) == 0 {
				return 8, answered
			}
			return c.usual(), answered
		}),
		scenario("queues", "each serves 10 calls at once, and the rest wait", false, func(c call) (float64, reply) {
			return c.usual() + means[c.backend]*max(float64(c.inFlight-9), 0)/10, answered
		}),
		scenario("quick-error", "all say 404 to a tenth of calls, and the best at once to all for two minutes", true, func(c call) (float64, reply) {
			switch {
			case c.IntN(10) == 0:
				return c.usual(), missing
			case c.troubled():
				return quickFailure, lost
			}
			return c.usual(), answered
		}),
		fleet("fleet", "200 clients start together on 10 equal backends that queue, at 70% load", 10, 0, equal),
		fleet("join", "an eleventh backend joins that fleet after a minute", 11, 60, equal),
		fleet("mixed-fleet", "that fleet, but two backends take 50 ms and eight 125 ms", 10, 0, func(c call) (float64, reply) {
			if c.backend < 2 {
				return c.queued(0.05)
			}
			return c.queued(0.125)
		}),
	}
}

func onlyIf(ok bool, success, failure float64) (float64, reply) {
	if ok {
		return success, answered
	}
	return failure, failed
}
