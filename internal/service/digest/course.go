package digest

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

const (
	minPoints, maxPoints = 6, 64
	// A point takes in the next stretch of time until it has a fair share of
	// the decisions, or this many.
	enoughForPoint = 200
)

// Course is how a period went, as points for a chart.
type Course struct {
	// Timed says that the points are apart in time. Otherwise, as when one batch
	// brought them all, they are in the order of the log.
	Timed  bool
	Points []Point
}

// Point is a stretch of a period.
type Point struct {
	Time    time.Time      // the mean time of deciding
	Ordinal float64        // of its middle decision, within the period
	Mean    stats.Interval // a normal interval, which may be unbounded
	Shares  []float64      // of the decisions, by Action.Slot
}

// Course cuts the period into stretches of about equal length.
func (p *Period) Course() Course {
	decisions := 0
	for i := range p.blocks {
		decisions += p.blocks[i].decisions
	}
	if decisions == 0 {
		return Course{}
	}
	// More points would each be too noisy to read.
	points := min(max(int(math.Sqrt(float64(decisions))/3), minPoints), maxPoints)
	stretches := byTime(p.blocks, points, min(decisions/(2*points), enoughForPoint))
	course := Course{Timed: len(stretches) >= min(3, decisions)}
	if !course.Timed {
		stretches = join(p.blocks, decisions/points)
	}
	before := 0
	for i := range stretches {
		b := &stretches[i]
		point := Point{
			Time: time.UnixMicro(int64(b.meanTime())), Ordinal: float64(before) + float64(b.decisions+1)/2,
			Mean: b.rewards.interval().Shift(-b.costs / b.rewards.weight), Shares: make([]float64, len(p.members)),
		}
		for slot, t := range b.actions {
			point.Shares[slot] = float64(t.plays) / float64(b.decisions)
		}
		course.Points, before = append(course.Points, point), before+b.decisions
	}
	return course
}

// byTime merges blocks into at most about that many stretches, each of at least
// least decisions.
func byTime(blocks []block, points, least int) (stretches []block) {
	blocks = slices.Clone(blocks) // they may overlap
	slices.SortStableFunc(blocks, func(a, b block) int { return cmp.Compare(a.meanTime(), b.meanTime()) })
	span := blocks[len(blocks)-1].meanTime() - blocks[0].meanTime()
	// A power of two keeps the edges still from one refresh to the next.
	step := math.Exp2(math.Ceil(math.Log2(max(span/float64(points), float64(time.Millisecond.Microseconds())))))
	current := math.Inf(-1)
	for i := range blocks {
		at := math.Floor(blocks[i].meanTime() / step)
		if len(stretches) == 0 || at > current && stretches[len(stretches)-1].decisions >= least {
			stretches = append(stretches, block{})
		}
		current = at
		stretches[len(stretches)-1].merge(&blocks[i])
	}
	if last := len(stretches) - 1; last > 0 && stretches[last].decisions < least {
		stretches[last-1].merge(&stretches[last])
		return stretches[:last]
	}
	return stretches
}

// join merges neighbours until each block but the last has size decisions.
func join(blocks []block, size int) (joined []block) {
	for i := range blocks {
		if len(joined) == 0 || joined[len(joined)-1].decisions >= size {
			joined = append(joined, block{})
		}
		joined[len(joined)-1].merge(&blocks[i])
	}
	return joined
}

func (m moments) interval() stats.Interval {
	const z95, minRows = 1.96, 10
	if m.weight == 0 {
		return stats.Unbounded(math.NaN())
	}
	if rows := m.weight / m.weightSquares * m.weight; rows >= minRows {
		return stats.Around(m.mean, z95*math.Sqrt(m.variance()/(rows-1)))
	}
	return stats.Unbounded(m.mean)
}
