package balance

import (
	"container/list"
	"math"
	"slices"
	"sort"
	"time"
)

const (
	// Seconds after its last call at which a backend is probed.
	idleProbe, sickProbe = 5, 15
	// probeTurns keeps those probes to a tenth of a backend's even share.
	probeTurns = 10
)

const (
	// overdueHazard is −ln of the chance that a healthy backend takes so long.
	overdueHazard = 6
	// silenceSample bounds how many unanswered calls a pick looks at.
	silenceSample = 16
	shortestCall  = 1e-6 // seconds, for clocks that are coarse
)

// backend is one backend's calls, and what they have shown.
type backend struct {
	name    string
	latency latency
	health  health
	limit   limit
	answers answers

	calls      list.List     // in flight, oldest first
	watched    *list.Element // the first of them that is not overdue
	unanswered []*Call       // those that started after every call that has ended
	abandoned  float64       // the hazard of such calls whose callers left

	serial    int // of the last call
	lastStart float64
	turns     int  // to be probed, since then
	succeeded bool // whether the last call has ended well
	quicker   bool // whether it was a probe, and surprisingly quick
}

func newBackend(name string) *backend {
	return &backend{name: name, latency: newLatency(), health: newHealth()}
}

func (b *backend) start(c *Call, now float64) {
	b.serial++
	c.serial, c.started, c.load = b.serial, now, b.calls.Len()
	c.forecast = b.latency.forecast(c.load)
	c.place = b.calls.PushBack(c)
	if b.watched == nil {
		b.watched = c.place
	}
	b.unanswered = append(b.unanswered, c)
	b.lastStart, b.turns, b.succeeded, b.quicker = now, 0, false, false
	b.limit.start(c.load, now)
}

func (b *backend) remove(c *Call) {
	if b.watched == c.place {
		b.watched = c.place.Next()
	}
	b.calls.Remove(c.place)
	c.place = nil
}

// after returns how many of the unanswered calls started no later than c.
func (b *backend) after(c *Call) int {
	return sort.Search(len(b.unanswered), func(i int) bool { return b.unanswered[i].serial > c.serial })
}

func (b *backend) answer(c *Call) {
	b.remove(c)
	if n := b.after(c); n > 0 {
		b.unanswered, b.abandoned = slices.Delete(b.unanswered, 0, n), 0
	}
}

func (b *backend) succeed(c *Call, now float64) {
	b.answer(c)
	b.health.succeed(c.overdue, now)
	b.limit.succeed(c.load, c.started)
	b.succeeded = c.serial == b.serial
}

// time returns the call's latency as a multiple of what was typical, and
// whether that was known well enough for the bandit to learn from it.
func (b *backend) time(c *Call, now float64) (factor float64, teaches bool) {
	took, settled := math.Log(max(c.elapsed(now), shortestCall)), b.latency.settled()
	factor = math.Exp(took - b.latency.predict(c.load))
	faster := b.latency.observe(took, c.load, now)
	// A backend that wins calls needs no probe to follow up good news.
	b.quicker = b.succeeded && faster && c.probe
	return factor, settled
}

func (b *backend) fail(c *Call, now float64) {
	b.answer(c)
	if !b.limit.excludes(c.load) {
		b.health.fail(c.overdue, now)
	}
	if b.health.sick() {
		b.limit = limit{} // it fails at any load
	} else {
		b.limit.fail(c.load, now)
	}
}

// abandon ends a call that the caller gave up, after waiting so long for the backend.
func (b *backend) abandon(c *Call, waited float64) {
	b.remove(c)
	if n := b.after(c); n > 0 && b.unanswered[n-1] == c {
		b.unanswered = slices.Delete(b.unanswered, n-1, n)
		b.abandoned += c.forecast.hazard(waited)
	}
}

// markOverdue counts calls against the backend as soon as they have taken far
// too long, since their timeouts may be a long way off.
func (b *backend) markOverdue(now float64) {
	for ; b.watched != nil; b.watched = b.watched.Next() {
		c, _ := b.watched.Value.(*Call)
		if c.paused {
			continue // it must not hide those behind it
		}
		if !c.forecast.known() {
			if !b.latency.known() {
				return
			}
			c.forecast = b.latency.forecast(c.load)
		}
		if c.forecast.hazard(c.elapsed(now)) < overdueHazard {
			return
		}
		c.overdue = true
		b.health.suspect()
	}
}

// silence is the log-likelihood ratio of a backend that has hung, against a
// healthy one, given that its latest calls are all still unanswered.
func (b *backend) silence(now float64) float64 {
	stride := 1 + len(b.unanswered)/silenceSample
	total := b.abandoned
	for i := stride / 2; i < len(b.unanswered); i += stride {
		c := b.unanswered[i]
		total += float64(stride) * c.forecast.hazard(c.elapsed(now))
	}
	return total
}

// risk is the chance that a call made now fails.
func (b *backend) risk(usual []float64, now float64) float64 {
	if b.limit.refuses(b.calls.Len(), now) {
		return 1
	}
	return min(b.health.risk(b.silence(now))+b.answers.excess(usual), 1)
}

// mending reports whether the backend is in doubt, but its last calls went well.
func (b *backend) mending(usual []float64) bool {
	return b.succeeded && b.health.doubtful() || b.calls.Len() == 0 && b.answers.mending(usual)
}

// due reports whether the backend has yet to be timed, has just given good news, or has
// been left alone for long.
func (b *backend) due(usual []float64, now float64) bool {
	wait, untimed := float64(idleProbe), b.serial == 0 || b.succeeded && !b.latency.known()
	if b.health.sick() || b.answers.wrong(usual) {
		wait, untimed = sickProbe, false
	}
	return untimed || b.quicker || b.turns >= probeTurns && now >= b.lastStart+wait
}

func (b *backend) status(usual []float64, now float64) Status {
	s := Status{Backend: b.name, InFlight: b.calls.Len(), Limit: b.limit.calls}
	onlyFailed := b.health.recent > 0 && !b.latency.known()
	s.Healthy = b.health.chanceOfSick(b.silence(now)) < 0.5 && !b.answers.wrong(usual) && !onlyFailed
	for e := b.calls.Front(); e != b.watched; e = e.Next() {
		if c, _ := e.Value.(*Call); c.overdue {
			s.Overdue++
		}
	}
	if b.latency.known() {
		s.Latency = time.Duration(math.Exp(b.latency.predict(s.InFlight)) * float64(time.Second))
	}
	return s
}
