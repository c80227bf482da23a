package encode

// DropSamples drops the values from which scales are measured. The scales stay as they are.
func (v *Vocabulary) DropSamples() {
	for i := range v.words.Values {
		s := &v.words.Values[i].scaler
		if len(s.sample) > 0 {
			s.sample, s.seen = nil, spreadSample
		}
		if s.history != nil {
			s.history.sample = nil
		}
	}
}
