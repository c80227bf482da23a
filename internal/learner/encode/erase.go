package encode

import "math"

// blurBits is the precision to which DropSamples leaves a median.
const blurBits = 9

// DropSamples drops the values from which scales are measured. A median is one of
// those values, so it is rounded, by up to a 500th of its scale.
func (v *Vocabulary) DropSamples() {
	for i := range v.words.Values {
		s := &v.words.Values[i].scaler
		if len(s.sample) > 0 {
			s.sample, s.seen = nil, spreadSample
		}
		if s.history != nil {
			s.history.sample = nil
		}
		if s.spread > 0 {
			s.centre, s.size = blurred(s.centre, s.spread), blurred(s.size, s.size)
		}
	}
}

func blurred(value, scale float64) float64 {
	_, exponent := math.Frexp(scale)
	return math.Ldexp(math.Round(math.Ldexp(value, blurBits-exponent)), exponent-blurBits)
}
