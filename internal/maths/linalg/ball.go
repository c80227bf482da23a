package linalg

// StepInBall sets step to the s that minimises gradientᵀs + ½sᵀas subject to
// ‖from + s‖ ≤ radius, for a symmetric positive definite a. The radius may be
// infinite. It returns the constraint's multiplier μ, leaves a + μI in c, and
// reports what [Cholesky.Factor] does of that.
//
// The multiplier is the root of 1/‖from + s(μ)‖ − 1/radius. That is concave
// and rising, so Newton's method from 0 climbs to it without overshooting.
func (c *Cholesky) StepInBall(step, a, gradient, from []float64, radius float64) (multiplier float64, definite bool) {
	n := len(step)
	end := make([]float64, n)
	for range 100 {
		definite = c.Factor(a, n, multiplier)
		for i := range step {
			step[i] = -gradient[i] - multiplier*from[i]
		}
		c.Solve(step)
		copy(end, from)
		AddScaled(end, 1, step)
		length := Norm(end)
		if !(length > radius*(1+1e-14)) {
			break
		}
		Scale(end, 1/length)
		slope := c.InverseNorm(end, end)
		multiplier += (length/radius - 1) / slope / slope
	}
	return multiplier, definite
}
