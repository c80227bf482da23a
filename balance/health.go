package balance

import "math"

const (
	// The bounds of the log odds that a backend is sick. The lower stands for
	// the chance that a healthy one falls sick, and the upper that a sick one heals.
	leastOdds, mostOdds = -9, 3
	doubtfulOdds        = -7

	sickRate    = 0.5 // of calls that go wrong, at which a backend is sick
	priorCalls  = 300 // that a backend is taken to have answered well
	rateMemory  = 60  // seconds
	recentCalls = 20
)

// health is a hidden Markov model with two states. A healthy backend has a low
// rate of calls that fail or are overdue, which is learned. In a sick one, half
// or more go wrong.
type health struct {
	odds float64 // the log odds of being sick

	// Counts of calls while healthy, which fade with the clock.
	calls, failures, wrong float64
	updated                float64

	recent float64 // the share of the last few calls that failed
}

func newHealth() health { return health{odds: leastOdds} }

func (h *health) sick() bool     { return h.odds > 0 }
func (h *health) doubtful() bool { return h.odds > doubtfulOdds }

func (h *health) chanceOfSick(evidence float64) float64 { return 1 / (1 + math.Exp(-h.odds-evidence)) }

// risk is the chance that a call fails, given further evidence of sickness.
func (h *health) risk(evidence float64) float64 {
	sick := h.chanceOfSick(evidence)
	return sick*(sickRate+(1-sickRate)*h.recent) + (1-sick)*h.failures/(h.calls+priorCalls)
}

func (h *health) usualRate() float64 { return min((h.wrong+1)/(h.calls+priorCalls), sickRate/2) }

func (h *health) weigh(likelihoodRatio float64) {
	h.odds = min(max(h.odds+math.Log(likelihoodRatio), leastOdds), mostOdds)
}

// suspect takes in a call that has gone wrong, or is overdue.
func (h *health) suspect() {
	h.weigh(sickRate / h.usualRate())
	h.wrong += 1 - h.chanceOfSick(0)
}

func (h *health) succeed(wasOverdue bool, now float64) {
	if !wasOverdue {
		h.weigh((1 - sickRate) / (1 - h.usualRate()))
	}
	h.count(0, now)
}

func (h *health) fail(wasOverdue bool, now float64) {
	if !wasOverdue {
		h.suspect()
	}
	h.count(1, now)
}

func (h *health) count(failed, now float64) {
	keep, healthy := math.Exp((h.updated-now)/rateMemory), 1-h.chanceOfSick(0)
	h.calls, h.failures, h.wrong, h.updated = keep*h.calls+healthy, keep*h.failures+healthy*failed, keep*h.wrong, now
	h.recent += (failed - h.recent) / recentCalls
}
