package ballast

import "encoding/json"

type outcomeJSON struct {
	Context  Features `json:"context,omitempty"`
	Action   Action   `json:"action"`
	Reward   float64  `json:"reward"`
	Variance *float64 `json:"variance,omitempty"`
	Weight   float64  `json:"weight,omitempty"`
	Tag      int64    `json:"tag,omitempty"`
}

// MarshalJSON writes the keys context, action, reward, variance, weight and tag.
func (o Outcome) MarshalJSON() ([]byte, error) {
	return json.Marshal(outcomeJSON{featuresOf(o.Context), o.Action, o.Reward, o.Variance, o.Weight, o.Tag})
}

// UnmarshalJSON reads what MarshalJSON writes.
func (o *Outcome) UnmarshalJSON(data []byte) error {
	var read outcomeJSON
	if err := json.Unmarshal(data, &read); err != nil {
		return err
	}
	*o = Outcome{read.Context, read.Action, read.Reward, read.Variance, read.Weight, read.Tag}
	return nil
}

type decisionJSON struct {
	Context       Features  `json:"context,omitempty"`
	Index         int       `json:"index"`
	Action        Action    `json:"action"`
	Probability   float64   `json:"probability"`
	Probabilities []float64 `json:"probabilities"`
}

// MarshalJSON writes the keys context, index, action, probability and
// probabilities.
func (d Decision) MarshalJSON() ([]byte, error) {
	return json.Marshal(decisionJSON{featuresOf(d.Context), d.Index, d.Action, d.Probability, d.Probabilities})
}

// UnmarshalJSON reads what MarshalJSON writes.
func (d *Decision) UnmarshalJSON(data []byte) error {
	var read decisionJSON
	if err := json.Unmarshal(data, &read); err != nil {
		return err
	}
	*d = Decision{read.Context, read.Index, read.Action, read.Probability, read.Probabilities}
	return nil
}

func featuresOf(context Context) Features {
	if context == nil {
		return nil
	}
	return context.Map()
}
