package design

import "math"

// Terms returns how many entries of φ are not 0. For a practical radius or
// threshold that stands in for d: a category with 100 values adds 100
// coordinates, but a prediction rests on only one of them.
func Terms(phi []float64) (terms int) {
	for _, v := range phi {
		if v != 0 {
			terms++
		}
	}
	return terms
}

// Radius returns the practical β for vectors of so many terms. A least-squares
// error in d dimensions has the squared length χ²(d) in the H norm, which at
// d = 20 is below (1.3√d)² 97 times in 100.
func Radius(terms int) float64 { return max(2, 1.3*math.Sqrt(float64(terms))) }

// Bonus returns the standard errors that a policy which scales its features adds
// to the estimate of a block with n samples, when blocks have so many on average.
// [Radius] covers every direction at once, and a choice rests on only one, so this
// is mostly 1. It grows for a block that is left far behind, so that a few unlucky
// rewards cannot shut an action out for good.
func Bonus(n int, average float64) float64 {
	own := float64(max(n, 1))
	return math.Sqrt(max(1, 2*math.Log(average/own/own)))
}
