package adjust

import "context"

// Noise is the residuals' variance under a model of so many rows, as a multiple
// of that under the model of the whole sample.
type Noise struct{ Rows, Factor float64 }

// LearningCurve fits models on ever fewer of the rows, which must be in a random
// order, and measures each on all of them. whole is their own model, and comes first.
func LearningCurve(ctx context.Context, encoder *Encoder, whole *Model, rows []Row, values []float64, actions int) ([]Noise, error) {
	if len(rows) == 0 {
		return nil, nil
	}
	values, means := tamed(values), make([]float64, actions+1)
	squares := func(m *Model) (sum float64) {
		for i := range rows {
			m.Predict(means, &rows[i].Input, rows[i].Fold)
			residual := (values[i] - means[rows[i].Action]) / whole.Unit
			sum += residual * residual
		}
		return sum
	}
	least, curve := squares(whole), []Noise{{float64(len(rows)), 1}}
	for size := len(rows) / 4; size >= minRows && least > 0; size /= 4 {
		m, err := Fit(ctx, encoder, rows[:size], values[:size], actions)
		if err != nil {
			return nil, err
		}
		curve = append(curve, Noise{float64(size), max(squares(m)/least, curve[len(curve)-1].Factor)})
	}
	return curve, nil
}
