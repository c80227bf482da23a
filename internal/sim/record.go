package sim

import "math"

const (
	// maxPeriods is the most pieces that a history is kept in. It is even.
	maxPeriods = 64
	// maxNamed is how many ids a history counts apart.
	maxNamed = 1000
	// tailShift leaves a number's sign, exponent and two more bits, which
	// gives four buckets to each doubling.
	tailShift = 50
)

// record is the history of one play, in bounded memory however long it runs.
type record struct {
	rounds  int
	span    int // rounds to a period; it doubles as they come
	periods []period
	ids     map[string]int    // an id's place in period.plays; nil if plays are not counted
	tail    map[uint64]bucket // of rewards, by their top bits
}

type bucket struct{ count, size float64 }

type period struct {
	rounds, bestPlays int
	reward, regret    float64
	plays             []int
}

func newRecord(countPlays bool) *record {
	r := &record{span: 1, tail: map[uint64]bucket{}}
	if countPlays {
		r.ids = map[string]int{}
	}
	return r
}

// add takes in a round. The id is that of the action, or of a slate's first.
func (r *record) add(id string, reward, regret float64) {
	if r.rounds == r.span*maxPeriods {
		for i := range maxPeriods / 2 {
			r.periods[i] = r.periods[2*i].plus(r.periods[2*i+1])
		}
		r.periods, r.span = r.periods[:maxPeriods/2], 2*r.span
	}
	if r.rounds%r.span == 0 {
		r.periods = append(r.periods, period{})
	}
	r.rounds++
	now := &r.periods[len(r.periods)-1]
	now.rounds++
	now.reward += reward
	now.regret += regret
	if regret == 0 {
		now.bestPlays++
	}
	bits := math.Float64bits(reward) >> tailShift
	r.tail[bits] = r.tail[bits].plus(bucket{1, math.Abs(reward)})

	place, known := r.ids[id]
	if !known {
		if id == "" || r.ids == nil || len(r.ids) == maxNamed {
			return
		}
		place = len(r.ids)
		r.ids[id] = place
	}
	now.plays = padded(now.plays, place+1)
	now.plays[place]++
}

// plus returns the sum of two periods, and may reuse p's memory.
func (p period) plus(q period) period {
	plays := padded(p.plays, len(q.plays))
	for i, n := range q.plays {
		plays[i] += n
	}
	return period{p.rounds + q.rounds, p.bestPlays + q.bestPlays, p.reward + q.reward, p.regret + q.regret, plays}
}

func (b bucket) plus(c bucket) bucket { return bucket{b.count + c.count, b.size + c.size} }

func (r *record) total() (sum period) {
	for _, p := range r.periods {
		sum = sum.plus(p)
	}
	return sum
}

func padded(counts []int, n int) []int {
	return append(counts, make([]int, max(0, n-len(counts)))...)
}
