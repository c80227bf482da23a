package pace

import (
	"math"
	"time"

	"github.com/ballast-bandits/ballast/internal/core/modelfile"
)

const (
	parts   = 24 // of a period
	unknown = -1
)

// traffic forecasts how many decisions are left in a period. It expects the
// last period's shape at this period's level, and where it has not seen the
// shape, the mean rate so far.
type traffic struct {
	started     bool
	first       float64 // when watching began, in parts since the start of this period
	period      uint64  // its start, in Unix milliseconds
	total       uint64  // the caller's count of decisions, when it was last told
	last, today [parts]float64
}

// position returns how many parts of its period have passed at now.
func position(l Limit, now time.Time) float64 {
	return min(parts*float64(now.Sub(now.Truncate(l.Per)))/float64(l.Per), parts-1e-9)
}

// advanced returns t once the decisions up to total have been made, at now.
func (t traffic) advanced(l Limit, now time.Time, total int64) traffic {
	period, at := l.Period(now), position(l, now)
	switch passed := (period - int64(t.period)) / l.Per.Milliseconds(); {
	case !t.started || passed > 1:
		t = traffic{started: true, first: at, period: uint64(period), total: uint64(total)}
		for i := range t.last {
			t.last[i] = unknown
		}
	case passed == 1:
		t.last, t.today = t.today, [parts]float64{}
		for i := 0; float64(i) < math.Floor(t.first); i++ {
			t.last[i] = unknown
		}
		t.first, t.period = 0, uint64(period)
	}
	if total > int64(t.total) {
		t.today[int(at)] += float64(total - int64(t.total))
		t.total = uint64(total)
	}
	return t
}

// left returns the decisions that are expected from a position to the end of
// the period, the next one included.
func (t traffic) left(at float64) float64 {
	part := int(at)
	var seen, known, knownParts, before, expected float64
	for i, count := range t.last {
		seen += t.today[i]
		if count != unknown {
			known, knownParts = known+count, knownParts+1
			if i < part {
				before, expected = before+t.today[i], expected+count
			}
		}
	}
	// A first burst says little of how long it will last.
	usual := (known + seen + 1) / max(knownParts+at-t.first, 0.25)
	level, left := (before+usual)/(expected+usual), 1.0
	for i := part; i < parts; i++ {
		if t.last[i] == unknown {
			left += usual * min(float64(i+1)-at, 1)
		} else {
			left += max(level*t.last[i]-t.today[i], 0)
		}
	}
	return left
}

func (t *traffic) code(c *modelfile.Codec) {
	c.Bool(&t.started)
	c.Float(&t.first)
	c.Uint64(&t.period)
	c.Uint64(&t.total)
	for i := range parts {
		c.Float(&t.last[i], &t.today[i])
		c.Require((t.last[i] >= 0 || t.last[i] == unknown) && t.today[i] >= 0 && bounded(t.last[i], t.today[i]), "traffic")
	}
	c.Require(t.first >= 0 && t.first < parts, "traffic")
}
