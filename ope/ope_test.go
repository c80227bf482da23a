package ope_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ballast-bandits/ballast/ope"
	"github.com/ballast-bandits/ballast/robust"
)

var estimators = []ope.Estimator{ope.IPS, ope.SNIPS, ope.DM, ope.DR, ope.CatoniDR}

func evaluate(t testing.TB, estimator ope.Estimator, rows []ope.Row) ope.Result {
	t.Helper()
	e, err := ope.New(estimator)
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows {
		if err := e.Add(row); err != nil {
			t.Fatal(err)
		}
	}
	result, err := e.Result(0.95)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v ± %v", what, got, want, tolerance)
	}
}

// skewedLog has four uniform actions, of which the policy always plays one.
func skewedLog(seed uint64, n int) []ope.Row {
	random := rand.New(rand.NewPCG(seed, 0))
	rows := make([]ope.Row, n)
	for i := range rows {
		rows[i] = ope.Row{Reward: math.Exp(1.5 * random.NormFloat64()), Predicted: 3, Direct: 3, ID: i}
		if random.IntN(4) == 0 {
			rows[i].Ratio = 4
		}
	}
	return rows
}

func TestByHand(t *testing.T) {
	rows := []ope.Row{
		{Reward: 1, Ratio: 2, Predicted: 2, Direct: 2},
		{Reward: 5, Ratio: 0, Predicted: 4, Direct: 3},
		{Reward: 4, Ratio: 4, Predicted: 3, Direct: 3, Weight: 2},
	}
	for estimator, want := range map[ope.Estimator]float64{
		ope.IPS:   (2 + 0 + 2*16) / 4.0,
		ope.SNIPS: (2 + 0 + 2*16) / (2 + 2*4.0),
		ope.DM:    (2 + 3 + 2*3) / 4.0,
		ope.DR:    (0 + 3 + 2*7) / 4.0,
	} {
		result := evaluate(t, estimator, rows)
		near(t, string(estimator), result.Value.Mean, want, 1e-12)
		near(t, "lift", result.Lift.Mean, want-(1+5+2*4)/4.0, 1e-12)
		near(t, "effective rows", result.EffectiveRows, 100/68.0, 1e-12)
		near(t, "mean ratio", result.MeanRatio, 2.5, 1e-12)
		near(t, "non-zero rows", float64(result.NonZeroRows), 2, 0)
	}
}

func TestStreamEqualsBatch(t *testing.T) {
	for _, n := range []int{50, 511, 513, 30000} {
		rows := skewedLog(1, n)
		for _, order := range []string{"random", "sorted"} {
			if order == "sorted" {
				slices.SortFunc(rows, func(a, b ope.Row) int { return int(math.Copysign(1, a.Reward-b.Reward)) })
			}
			terms, lifts := make([]float64, n), make([]float64, n)
			for i, row := range rows {
				terms[i] = row.Direct + row.Ratio*(row.Reward-row.Predicted)
				lifts[i] = terms[i] - row.Reward
			}
			dr, catoni := evaluate(t, ope.DR, rows), evaluate(t, ope.CatoniDR, rows)
			compareWithBatch(t, terms, dr.Value, catoni.Value)
			compareLiftWithBatch(t, lifts, dr.Lift, catoni.Lift)
		}
	}
}

func compareWithBatch(t *testing.T, terms []float64, plain, catoni ope.Interval) {
	t.Helper()
	n := float64(len(terms))
	mean, deviation := stat.MeanStdDev(terms, nil)
	standardError := deviation / math.Sqrt(n)
	near(t, "plain mean", plain.Mean, mean, 1e-9)
	near(t, "plain high", plain.High, mean+distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975)*standardError, 1e-9)

	batch, err := robust.Mean(terms, deviation, 0.95)
	if err != nil {
		t.Fatal(err)
	}
	near(t, "Catoni's low", catoni.Low, batch.Low, 0.02*standardError)
	near(t, "Catoni's high", catoni.High, batch.High, 0.02*standardError)
	near(t, "Catoni's mean", catoni.Mean, catoniMean(t, terms), 0.02*standardError)
}

// The lifts are skewed to the right, so their interval reaches further that way than Student's.
func compareLiftWithBatch(t *testing.T, lifts []float64, plain, catoni ope.Interval) {
	t.Helper()
	mean, deviation := stat.MeanStdDev(lifts, nil)
	standardError := deviation / math.Sqrt(float64(len(lifts)))
	near(t, "plain lift", plain.Mean, mean, 1e-9)
	near(t, "Catoni's lift", catoni.Mean, catoniMean(t, lifts), 0.02*standardError)
	if below, above := mean-plain.Low, plain.High-mean; below < 1.95*standardError || above <= below || catoni.Low != plain.Low || catoni.High != plain.High {
		t.Errorf("the lift is %v, or %v by Catoni, with a standard error of %v", plain, catoni, standardError)
	}
}

func catoniMean(t *testing.T, terms []float64) float64 {
	t.Helper()
	n, mean := float64(len(terms)), stat.Mean(terms, nil)
	byDistance := slices.SortedFunc(slices.Values(terms), func(a, b float64) int {
		return int(math.Copysign(1, math.Abs(a-mean)-math.Abs(b-mean)))
	})
	want, err := robust.Catoni(terms, 2/(stat.StdDev(byDistance[:len(terms)-1], nil)*math.Sqrt(n)))
	if err != nil {
		t.Fatal(err)
	}
	return want
}

func TestSNIPSIntervalIsThatOfTheActionsMean(t *testing.T) {
	rows := skewedLog(2, 20000)
	var played []float64
	for _, row := range rows {
		if row.Ratio > 0 {
			played = append(played, row.Reward)
		}
	}
	mean, deviation := stat.MeanStdDev(played, nil)
	near(t, "high", evaluate(t, ope.SNIPS, rows).Value.High, mean+1.96*deviation/math.Sqrt(float64(len(played))), 1e-4)
}

func TestShiftAndScale(t *testing.T) {
	rows := skewedLog(3, 5000)
	moved := slices.Clone(rows)
	move := func(x float64) float64 { return 1e9 - 10*x }
	for i := range moved {
		moved[i].Reward, moved[i].Predicted, moved[i].Direct = move(rows[i].Reward), move(3), move(3)
	}
	for _, estimator := range estimators[1:] { // IPS depends on where 0 is
		got, want := evaluate(t, estimator, moved), evaluate(t, estimator, rows)
		near(t, string(estimator), got.Value.Low, move(want.Value.High), 1e-3)
		near(t, string(estimator), got.Lift.Mean, -10*want.Lift.Mean, 1e-3)
	}
}

func TestOneGlitchIsNamedAndBounded(t *testing.T) {
	for _, at := range []int{0, 4321, 9999} {
		rows := skewedLog(4, 10000)
		clean := evaluate(t, ope.CatoniDR, slices.Delete(slices.Clone(rows), at, at+1))
		rows[at].Reward, rows[at].Ratio = 1e9, 4
		result := evaluate(t, ope.CatoniDR, rows)
		if result.Extreme.ID != at || result.Extreme.Share < 0.99 {
			t.Errorf("the extreme row is %+v, want %d", result.Extreme, at)
		}
		near(t, "the value without it", result.Extreme.Without.Value.Mean, clean.Value.Mean, 1e-3)
		near(t, "the value with it", result.Value.Mean, clean.Value.Mean, 3) // a plain mean moves by 400,000
	}
}

// The median reward is 1, and the mean is −1.
func TestRareLossesCount(t *testing.T) {
	rows := make([]ope.Row, 10000)
	for i := range rows {
		rows[i] = ope.Row{Reward: 1, Ratio: 1}
		if i%500 == 0 {
			rows[i].Reward = -999
		}
	}
	near(t, "value", evaluate(t, ope.CatoniDR, rows).Value.Mean, -1, 0.1)
}

func TestAClusterOfCopiesCountsOnce(t *testing.T) {
	rows := skewedLog(5, 2000)
	var copies []ope.Row
	for i, row := range rows {
		row.Cluster = uint64(i + 1)
		copies = append(copies, row, row, row)
	}
	for _, estimator := range estimators {
		got, want := evaluate(t, estimator, copies), evaluate(t, estimator, rows)
		near(t, string(estimator), got.Value.Low, want.Value.Low, 1e-6)
		near(t, string(estimator), got.Lift.High, want.Lift.High, 1e-6)
	}
}

func TestEdges(t *testing.T) {
	for _, estimator := range estimators {
		if one := evaluate(t, estimator, []ope.Row{{Reward: 1, Ratio: 1}}); !math.IsInf(one.Value.High, 1) {
			t.Errorf("%s bounds the mean of one row: %v", estimator, one.Value)
		}
		same := slices.Repeat([]ope.Row{{Reward: 7, Ratio: 1, Predicted: 7, Direct: 7}}, 600)
		if got := evaluate(t, estimator, same).Value; got != (ope.Interval{Mean: 7, Low: 7, High: 7}) {
			t.Errorf("%s of equal rewards is %v", estimator, got)
		}
		huge := []ope.Row{{Reward: 1e100, Ratio: 1e12, Weight: 1e12}, {Reward: -1e100, Ratio: 1}, {Ratio: 1}}
		if got := evaluate(t, estimator, huge).Value; !(got.Low <= got.Mean && got.Mean <= got.High) {
			t.Errorf("%s at the limits is %v", estimator, got)
		}
	}
	if _, err := ope.New("median"); err == nil {
		t.Error("an unknown estimator was accepted")
	}
	e, _ := ope.New(ope.DR)
	for _, row := range []ope.Row{{Reward: math.NaN()}, {Ratio: -1}, {Weight: math.Inf(1)}, {Direct: 1e101}} {
		if e.Add(row) == nil {
			t.Errorf("%+v was accepted", row)
		}
	}
	if _, err := e.Result(0.95); err == nil {
		t.Error("no rows gave a result")
	}
}

func BenchmarkAdd(b *testing.B) {
	rows := skewedLog(1, 1<<16)
	e, _ := ope.New(ope.CatoniDR)
	for i := 0; b.Loop(); i++ {
		_ = e.Add(rows[i%len(rows)])
	}
}
