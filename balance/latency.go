package balance

import "math"

const (
	firstElasticity, firstElasticityVariance = 0.3, 0.1
	firstNoise, leastNoise                   = 0.25, 0.01 // variances of a log latency
	noiseMemory                              = 200        // calls

	loadMemory = 15 // round trips, over which a load becomes usual
	loadSlack  = 2  // calls

	// Variances that are added each second.
	levelDrift, elasticityDrift = 0.001, 0.0005

	largestElasticity = 0.8
	largestResidual   = 3 // deviations

	shiftSlack, shiftHint, shiftAlarm = 1, 0.5, 6 // of Page's test, in deviations
)

// latency is a Kalman filter for the line
//
//	ln(latency) = level + elasticity · ln(1 + calls in flight)
//
// whose two coefficients drift with the clock. So the line follows the part of
// a backend's curve at which it is working.
type latency struct {
	level, elasticity float64
	// The coefficients' covariance.
	levelVariance, covariance, elasticityVariance float64

	usualLoad  float64
	noise      float64
	count      int
	updated    float64
	rise, fall float64 // cumulative sums of surprise
}

func newLatency() latency {
	return latency{elasticity: firstElasticity, elasticityVariance: firstElasticityVariance, noise: firstNoise}
}

func logLoad(load int) float64 { return math.Log1p(float64(load)) }

func (l *latency) known() bool { return l.count > 0 }

// settled reports whether several calls have shown the present level.
func (l *latency) settled() bool { return l.count >= 5 }

// predict returns the typical log latency at a load.
func (l *latency) predict(load int) float64 { return l.level + l.elasticity*logLoad(load) }

func (l *latency) variance(x float64) float64 {
	return max(l.levelVariance+2*x*l.covariance+x*x*l.elasticityVariance, 0)
}

// marginal is what one more call adds to the latency of all calls. By Little's
// law, n calls in flight at latency L(n) give a throughput of n/L(n). The total
// latency is least when each backend has the same dn/d(n/L), which is L/(1−e)
// for the elasticity e of L.
//
// Load above the usual is untried, and is taken to queue. That keeps calls from
// herding to a backend before their answers can tell how it copes.
func (l *latency) marginal(load int) float64 {
	e := min(max(l.elasticity, 0)*float64(load)/float64(1+load), largestElasticity)
	return math.Exp(l.predict(load)) / (1 - e) * max(float64(1+load)/(1+l.usualLoad+loadSlack), 1)
}

// observe takes in a log latency, and reports whether it was surprisingly low.
func (l *latency) observe(took float64, load int, now float64) (faster bool) {
	x, elapsed := logLoad(load), now-l.updated
	l.updated = now
	l.usualLoad += (float64(load) - l.usualLoad) / (loadMemory * (1 + l.usualLoad))
	l.count++
	if l.count == 1 {
		l.restart(took, x)
		return false
	}
	// The line turns about the present load.
	turn := min(elasticityDrift*elapsed, max(firstElasticityVariance-l.elasticityVariance, 0))
	l.levelVariance += levelDrift*elapsed + x*x*turn
	l.covariance -= x * turn
	l.elasticityVariance += turn

	spread := l.noise + l.variance(x)
	z := min(max((took-l.predict(load))/math.Sqrt(spread), -largestResidual), largestResidual)
	l.rise, l.fall = max(l.rise+z-shiftSlack, 0), max(l.fall-z-shiftSlack, 0)
	if max(l.rise, l.fall) > shiftAlarm {
		l.restart(took, x)
		return z < 0
	}
	toLevel, toElasticity := l.levelVariance+x*l.covariance, l.covariance+x*l.elasticityVariance
	l.level += toLevel * z / math.Sqrt(spread)
	l.elasticity += toElasticity * z / math.Sqrt(spread)
	if l.elasticity < 0 { // quick calls end first, which makes a burst look good
		l.level, l.elasticity = l.level+x*l.elasticity, 0
	}
	l.levelVariance -= toLevel * toLevel / spread
	l.covariance -= toLevel * toElasticity / spread
	l.elasticityVariance -= toElasticity * toElasticity / spread
	l.noise = max(l.noise*(1+(z*z-1)/float64(min(l.count+4, noiseMemory))), leastNoise)
	return l.fall > shiftHint
}

// restart moves the line to pass through one call.
func (l *latency) restart(took, x float64) {
	l.level, l.count, l.rise, l.fall = took-l.elasticity*x, 1, 0, 0
	l.levelVariance, l.covariance = 2*l.noise+x*x*l.elasticityVariance, -x*l.elasticityVariance
}

// forecast is a log-logistic distribution of a call's latency, whose tail is
// that of a Pareto. Its zero value knows nothing.
type forecast struct{ centre, scale float64 }

func (l *latency) forecast(load int) forecast {
	if !l.known() {
		return forecast{}
	}
	return forecast{l.predict(load), math.Sqrt(3*(l.noise+l.variance(logLoad(load)))) / math.Pi}
}

func (f forecast) known() bool { return f.scale > 0 }

// early reports whether most calls take longer.
func (f forecast) early(seconds float64) bool { return f.known() && seconds < math.Exp(f.centre) }

// hazard is −ln of the chance that the call lasts so long.
func (f forecast) hazard(seconds float64) float64 {
	if !f.known() || seconds <= 0 {
		return 0
	}
	z := (math.Log(seconds) - f.centre) / f.scale
	return max(z, 0) + math.Log1p(math.Exp(-math.Abs(z)))
}
