package encode

import (
	"math"
	"math/bits"
	"slices"

	"github.com/ballast-bandits/ballast/internal/learner/running"
)

// scaler standardises one numeric feature. Centre and spread are medians of
// its first values. They then change only when later values show them wrong.
type scaler struct {
	centre  float64
	spread  float64 // 0 while every value has been the same
	size    float64 // the median magnitude, zeros aside
	seen    int     // of the first values
	sample  []float64
	history *history // of a measured feature, after its first values
}

// history is what a scaler keeps in order to check itself.
type history struct {
	// sample is every stride-th value off the centre. When it is full, every
	// other one goes and the stride doubles.
	sample       []float64
	stride, wait int

	strays   int     // values past the knee, less the others; never below 0
	distance float64 // the mean logarithm of the distances of those values
}

// isSettledFor reports whether value has no part in the first centre and spread.
func (s *scaler) isSettledFor(value float64) bool {
	return s.seen == spreadSample || s.seen >= centreSample && value == s.centre
}

func (s *scaler) observe(value float64) {
	switch {
	case s.seen == 0:
		s.centre, s.size, s.seen = value, math.Abs(value), 1
		return
	case s.spread == 0 && value == s.centre: // a run of equal values needs no storage
		s.seen++
		return
	case s.spread == 0:
		s.sample = slices.Repeat([]float64{s.centre}, s.seen)
	}
	s.sample = append(s.sample, value)
	s.seen++
	if s.spread == 0 || bits.OnesCount(uint(s.seen)) == 1 || s.seen == 3 || s.seen == centreSample+4 {
		s.calibrate()
	}
}

func (s *scaler) calibrate() {
	var space [spreadSample]float64
	if s.seen <= centreSample {
		s.centre = running.Median(s.sample)
	}
	s.size, _ = running.MedianDistance(space[:0], s.sample, 0)
	s.spread = spreadOf(s.sample, s.centre)
	if s.seen == spreadSample {
		s.sample = nil
	}
}

func spreadOf(sample []float64, centre float64) float64 {
	var space [spreadSample]float64
	distance, _ := running.MedianDistance(space[:0], sample, centre)
	return distance / normalMAD
}

// monitor takes in a later value, and reports whether most of the latest ones
// are past the knee.
func (s *scaler) monitor(value float64) bool {
	if s.history == nil {
		s.history = &history{stride: 1}
	}
	h, distance := s.history, math.Abs(value-s.centre)
	if distance == 0 {
		h.strays = max(h.strays-1, 0)
		return false
	}
	h.wait--
	if h.wait <= 0 {
		h.keep(value)
	}
	if distance <= knee*s.spread {
		h.strays = max(h.strays-1, 0)
		return false
	}
	h.strays++
	h.distance += (math.Log(distance) - h.distance) / float64(min(h.strays, strayWindow/4))
	return h.strays == strayWindow
}

func (h *history) keep(value float64) {
	if len(h.sample) >= spreadSample {
		for i := range spreadSample / 2 {
			h.sample[i] = h.sample[2*i+1]
		}
		h.sample, h.stride = h.sample[:spreadSample/2], min(2*h.stride, 1<<30)
	}
	h.sample, h.wait = append(h.sample, value), h.stride
}

// widen stretches the scale to take in the latest values.
func (s *scaler) widen() {
	s.spread, s.history.strays = max(s.spread, math.Exp(s.history.distance)/widenedTo), 0
}

// remeasure takes the centre and spread of all the values so far, if those in
// force would squeeze most of them together. It reports whether it did.
func (s *scaler) remeasure() bool {
	if s.history == nil || len(s.history.sample) < spreadSample/2 {
		return false
	}
	var space [spreadSample]float64
	sample := append(space[:0], s.history.sample...)
	latest := sample[len(sample)-1]
	centre := running.Median(sample)
	low, high := sample[len(sample)/8], sample[len(sample)-1-len(sample)/8]
	spread := max(spreadOf(sample, centre), (high-low)/(2*knee))
	if low == high || narrowing*spread > s.spread || math.Abs(latest-centre) > knee*spread {
		return false
	}
	s.centre, s.spread = centre, max(spread, 1e-100*s.spread, 1e-100*math.Abs(centre-s.centre)) // the change must stay finite
	return true
}

// standard is value's distance from the centre, in typical deviations.
func (s *scaler) standard(value float64) float64 { return compress((value - s.centre) / s.spread) }

// relative is value as a multiple of the feature's typical size.
func (s *scaler) relative(value float64) float64 {
	if s.size == 0 {
		return running.Sign(value)
	}
	return compress(value / s.size)
}

// compress leaves ordinary values alone, and takes the logarithm of the rest.
func compress(z float64) float64 {
	if math.Abs(z) <= knee {
		return z
	}
	return compressLarge(z)
}

func compressLarge(z float64) float64 {
	return math.Copysign(min(knee+math.Log1p(math.Abs(z)-knee), largestFeature), z)
}
