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

type unit struct {
	Sums
	id int
}

// Sample is units in bounded memory: the extreme ones whole, and the body as
// its sum and its Gram matrix. The zero Sample is empty and ready for use.
type Sample struct {
	kept []unit

	bodyUnits int
	body      Sums
	gram      [4]Sums

	// origin, a typical reward, is taken off the body so that its squares keep
	// their precision. Kept units are as they came.
	origin float64
	// A unit that is no further than limit from center goes into the body.
	center, limit float64
}

// Units counts the units.
func (s *Sample) Units() int { return s.bodyUnits + len(s.kept) }

// Add takes in a unit, in constant time on average. id is any number by which
// the caller knows it.
func (s *Sample) Add(id int, sums Sums) {
	if s.bodyUnits > 0 && s.distance(sums) <= s.limit {
		s.absorb(sums)
	} else if s.kept = append(s.kept, unit{sums, id}); len(s.kept) == 2*keptUnits {
		s.thin()
	}
}

// Clone returns a copy that shares no memory with s.
func (s *Sample) Clone() *Sample {
	copied := *s
	copied.kept = slices.Clone(s.kept)
	return &copied
}

func (s *Sample) distance(u Sums) float64 {
	v := u.less(s.center)
	return math.Abs(v.Term) + math.Abs(v.Reward)
}

func (s *Sample) absorb(u Sums) {
	v := u.less(s.origin)
	s.bodyUnits++
	s.body.Add(1, v)
	s.gram[0].Add(v.Term, v)
	s.gram[1].Add(v.Mass, v)
	s.gram[2].Add(v.Reward, v)
	s.gram[3].Add(v.Count, v)
}

// thin moves the less extreme half of the kept units into the body.
func (s *Sample) thin() {
	s.chooseOrigin()
	s.center = s.origin
	if s.body.Count > 0 {
		s.center += s.body.Reward / s.body.Count
	}
	slices.SortFunc(s.kept, func(a, b unit) int { return cmp.Compare(s.distance(b.Sums), s.distance(a.Sums)) })
	for _, u := range s.kept[keptUnits:] {
		s.absorb(u.Sums)
	}
	s.kept = s.kept[:keptUnits]
	s.limit = s.distance(s.kept[keptUnits-1].Sums)
}

// chooseOrigin takes the median reward, unless the body already rests on one.
func (s *Sample) chooseOrigin() {
	if s.bodyUnits > 0 {
		return
	}
	var rewards []float64
	for _, u := range s.kept {
		if u.Count > 0 {
			rewards = append(rewards, u.Reward/u.Count)
		}
	}
	if slices.Sort(rewards); len(rewards) > 0 {
		s.origin = rewards[len(rewards)/2]
	}
}

// sum returns the total of all units, less the origin.
func (s *Sample) sum() Sums {
	total := s.body
	for _, u := range s.kept {
		total.Add(1, u.less(s.origin))
	}
	return total
}

// squares returns the sum of a linear function's squares over all units.
func (s *Sample) squares(form Sums) float64 {
	product := Sums{s.gram[0].dot(form), s.gram[1].dot(form), s.gram[2].dot(form), s.gram[3].dot(form)}
	total := max(form.dot(product), 0)
	for _, u := range s.kept {
		residual := form.dot(u.less(s.origin))
		total += residual * residual
	}
	return total
}

// furthest returns the position of the kept unit on which form is largest in
// size, and its value there.
func (s *Sample) furthest(form Sums) (index int, largest float64) {
	for i, u := range s.kept {
		if residual := form.dot(u.less(s.origin)); math.Abs(residual) > math.Abs(largest) {
			index, largest = i, residual
		}
	}
	return index, largest
}

// without returns a copy of s that lacks a kept unit.
func (s *Sample) without(index int) *Sample {
	copied := s.Clone()
	copied.kept = slices.Delete(copied.kept, index, index+1)
	return copied
}

// WithoutExtreme leaves out the unit that adds most to the lift's variance,
// and returns its id and its share of that variance. s must not be empty.
func (s *Sample) WithoutExtreme() (rest *Sample, id int, share float64) {
	form := s.ratios().liftError
	index, residual := s.furthest(form)
	if squares := s.squares(form); squares > 0 {
		share = residual * residual / squares
	}
	return s.without(index), s.kept[index].id, share
}
