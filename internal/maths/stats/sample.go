package stats

import (
	"cmp"
	"math"
	"slices"
)

// keptUnits is how many of the most extreme units a sample keeps whole, at
// least. Any other lies within about √(n/keptUnits) deviations of the mean,
// where Catoni's ψ is nearly straight, so sums can stand for them.
const keptUnits = 256

// Sums are the weighted sums over a unit: a row, a cluster or a batch that is
// independent of the others. A policy's value is ΣTerm/ΣMass and its baseline's
// is ΣReward/ΣCount, so every residual that an estimator needs is a linear
// function of Sums.
type Sums struct {
	Term, Mass, Reward, Count float64
}

// Add adds a multiple of w to v.
func (v *Sums) Add(scale float64, w Sums) {
	*v = Sums{v.Term + scale*w.Term, v.Mass + scale*w.Mass, v.Reward + scale*w.Reward, v.Count + scale*w.Count}
}

func (v Sums) dot(w Sums) float64 {
	return v.Term*w.Term + v.Mass*w.Mass + v.Reward*w.Reward + v.Count*w.Count
}

// less returns v with a constant taken off each reward.
func (v Sums) less(origin float64) Sums {
	return Sums{v.Term - origin*v.Mass, v.Mass, v.Reward - origin*v.Count, v.Count}
}

// Unit is a row, or a cluster of rows, of a [Comparison].
type Unit struct {
	Sums
	// Noise − origin·NoiseMass is the part of Term − Reward that comes of the
	// draw of the action: Leverage, the difference of the two importance
	// weights, times a residual.
	Noise, NoiseMass, Leverage float64
	ID                         int
}

// Sample is units in bounded memory: the extreme ones whole, and the body as
// its sum and its Gram matrix. The zero Sample is empty and ready for use. Its
// fields are exported only so that it can be sent.
type Sample struct {
	Kept []Unit

	BodyUnits int
	Body      Sums
	Gram      [4]Sums
	Pool      pool

	// Origin, a typical reward, is taken off the body so that its squares keep
	// their precision. Kept units are as they came. Unless it is Pinned, the
	// sample chooses it. Samples that are pinned to one origin can be merged, and
	// the result does not depend on how the units were shared among them.
	Origin float64
	Pinned bool
	// A unit that is no further than Limit from Center goes into the body.
	Center float64
	Limit  Unit
}

// Units counts the units.
func (s *Sample) Units() int { return s.BodyUnits + len(s.Kept) }

// add takes constant time on average.
func (s *Sample) add(u *Unit) {
	if s.BodyUnits > 0 && s.byExtremity(u, &s.Limit) >= 0 {
		s.absorb(u)
		return
	}
	s.Kept = append(s.Kept, *u)
	if len(s.Kept) >= 2*keptUnits {
		s.thin()
	}
}

func (s *Sample) merge(other *Sample) {
	s.BodyUnits += other.BodyUnits
	s.Body.Add(1, other.Body)
	for i, row := range other.Gram {
		s.Gram[i].Add(1, row)
	}
	s.Pool.merge(other.Pool)
	s.Kept = append(s.Kept, other.Kept...)
	s.thin()
}

// settled returns a copy that has its origin, and keeps only as many units as it must.
func (s *Sample) settled() *Sample {
	copied := *s
	copied.Kept = slices.Clone(s.Kept)
	copied.thin()
	return &copied
}

// byExtremity puts the units that are furthest from the center first.
func (s *Sample) byExtremity(a, b *Unit) int {
	distance := func(u *Unit) float64 { return math.Abs(u.Term-s.Center*u.Mass) + math.Abs(u.Reward-s.Center*u.Count) }
	switch own, other := distance(a), distance(b); {
	case own < other:
		return 1
	case own > other:
		return -1
	}
	return cmp.Or(cmp.Compare(a.Term, b.Term), cmp.Compare(a.Reward, b.Reward), cmp.Compare(a.Mass, b.Mass), cmp.Compare(a.Count, b.Count))
}

func (s *Sample) absorb(u *Unit) {
	v := u.less(s.Origin)
	s.BodyUnits++
	s.Body.Add(1, v)
	s.Gram[0].Add(v.Term, v)
	s.Gram[1].Add(v.Mass, v)
	s.Gram[2].Add(v.Reward, v)
	s.Gram[3].Add(v.Count, v)
	s.Pool.add(u, s.Origin)
}

// thin moves all but the most extreme units into the body.
func (s *Sample) thin() {
	s.locate()
	slices.SortFunc(s.Kept, func(a, b Unit) int {
		if order := s.byExtremity(&a, &b); order != 0 {
			return order
		}
		return cmp.Compare(a.ID, b.ID)
	})
	if len(s.Kept) < keptUnits {
		return
	}
	for i := keptUnits; i < len(s.Kept); i++ {
		s.absorb(&s.Kept[i])
	}
	s.Kept, s.Limit = s.Kept[:keptUnits], s.Kept[keptUnits-1]
}

// locate sets the center and, unless the body already rests on one, takes the
// median reward for the origin.
func (s *Sample) locate() {
	switch {
	case s.Pinned:
		s.Center = s.Origin
	case s.Body.Count > 0:
		s.Center = s.Origin + s.Body.Reward/s.Body.Count
	case s.BodyUnits == 0:
		var rewards []float64
		for _, u := range s.Kept {
			if u.Count > 0 {
				rewards = append(rewards, u.Reward/u.Count)
			}
		}
		slices.Sort(rewards)
		if len(rewards) > 0 {
			s.Origin = rewards[len(rewards)/2]
		}
		s.Center = s.Origin
	}
}

// sum returns the total of all units, less the origin.
func (s *Sample) sum() Sums {
	total := s.Body
	for _, u := range s.Kept {
		total.Add(1, u.less(s.Origin))
	}
	return total
}

// products returns the sum over all units of two linear functions' product.
func (s *Sample) products(a, b Sums) float64 {
	total := a.dot(Sums{s.Gram[0].dot(b), s.Gram[1].dot(b), s.Gram[2].dot(b), s.Gram[3].dot(b)})
	for _, u := range s.Kept {
		v := u.less(s.Origin)
		total += a.dot(v) * b.dot(v)
	}
	return total
}

func (s *Sample) squares(form Sums) float64 { return max(s.products(form, form), 0) }

// furthest returns the position of the kept unit on which form is largest in
// size, and its value there.
func (s *Sample) furthest(form Sums) (index int, largest float64) {
	for i, u := range s.Kept {
		if residual := form.dot(u.less(s.Origin)); math.Abs(residual) > math.Abs(largest) {
			index, largest = i, residual
		}
	}
	return index, largest
}

// without returns a copy of s that lacks a kept unit.
func (s *Sample) without(index int) *Sample {
	copied := *s
	copied.Kept = slices.Delete(slices.Clone(s.Kept), index, index+1)
	return &copied
}
