package allocate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize/convex/lp"
)

type testRow struct {
	ids   []string
	worth []float64
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// allocateShards sends every summary and plan through its file.
func allocateShards(c Constraints, rows []testRow, shards, capacity int) (chosen []int, passes int, err error) {
	parts := slices.Collect(slices.Chunk(rows, (len(rows)+shards-1)/shards))
	plan := must(NewPlan(c))
	for ; !plan.Settled; passes++ {
		var all *Summary
		for seed, part := range parts {
			var file bytes.Buffer
			s := plan.Summarize(uint64(seed))
			s.capacity = capacity
			for _, row := range part {
				s.Add(row.ids, row.worth)
			}
			must(0, s.Save(&file))
			s = must(LoadSummary(&file))
			if all == nil {
				all, s.capacity = s, capacity
			} else {
				must(0, all.Merge(s))
			}
		}
		next, err := all.Solve()
		if err != nil {
			return nil, passes, err
		}
		must(0, json.Unmarshal(must(json.Marshal(next)), plan))
	}
	for seed, part := range parts {
		chooser := must(plan.Apply(uint64(seed)))
		for _, row := range part {
			chosen = append(chosen, chooser.Choose(row.ids, row.worth))
		}
		must(0, chooser.Close())
	}
	return chosen, passes, nil
}

// total returns an allocation's worth, and fails the test if it breaks a limit.
func total(t *testing.T, c Constraints, rows []testRow, chosen []int) (worth float64) {
	t.Helper()
	counts, spend := map[string]float64{}, 0.0
	for i, row := range rows {
		id := row.ids[chosen[i]]
		worth, spend, counts[id] = worth+row.worth[chosen[i]], spend+c.Costs[id], counts[id]+1
	}
	for id, share := range c.Shares {
		if counts[id] > share*float64(len(rows))+1e-9 {
			t.Fatalf("%s is given to %v of %d rows, with a share of %v", id, counts[id], len(rows), share)
		}
	}
	if c.Budget != nil && spend > *c.Budget+1e-9 {
		t.Fatalf("spent %v of %v", spend, *c.Budget)
	}
	return worth
}

// randomCase has three offers, whose lifts are heavy-tailed and related, or
// else take few values. A row may lack any action, at the given rate.
func randomCase(r *rand.Rand, n int, coarse bool, lacking float64) (Constraints, []testRow) {
	c := Constraints{Costs: map[string]float64{"a": 0.5, "b": 1 + r.Float64(), "c": 2}, Shares: map[string]float64{}}
	for _, id := range []string{"a", "b", "c"} {
		if r.IntN(3) > 0 {
			c.Shares[id] = float64(r.IntN(9)) / 20
		}
	}
	if r.IntN(3) > 0 {
		c.Budget = new(math.Round(float64(n) * r.Float64()))
	}
	rows := make([]testRow, n)
	for i := range rows {
		size := math.Exp(r.NormFloat64())
		for k, id := range []string{"none", "a", "b", "c"} {
			lift := float64(k) * (size + r.NormFloat64()/2)
			if coarse {
				lift = float64(k * r.IntN(3))
			}
			if r.Float64() >= lacking || id == "c" && rows[i].ids == nil {
				rows[i].ids, rows[i].worth = append(rows[i].ids, id), append(rows[i].worth, 10+lift-c.Costs[id])
			}
		}
	}
	return c, rows
}

// optimum solves the linear programme with gonum's simplex method.
func optimum(c Constraints, rows []testRow) (float64, error) {
	capped, variables := c.capped(), 0
	for _, row := range rows {
		variables += len(row.ids)
	}
	limits := len(capped) + 1
	// The first variables are the slacks, and for each row a ruinous way out.
	equations := limits + len(rows)
	a, b, objective := mat.NewDense(equations, equations+variables, nil), make([]float64, equations), make([]float64, equations)
	basis := make([]int, equations)
	for k := range basis {
		a.Set(k, k, 1)
		basis[k] = k
	}
	for k := range limits {
		b[k] = 1e3
		if k < len(capped) {
			b[k] = math.Floor(c.Shares[capped[k]]*float64(len(rows)) + 1e-9)
		} else if c.Budget != nil {
			b[k] = *c.Budget
		}
		b[k] += 1e-7 * float64(k+2) // gonum's method cycles on degenerate problems
	}
	for i, row := range rows {
		b[limits+i], objective[limits+i] = 1, 1e4
		for j, id := range row.ids {
			column := len(objective)
			objective = append(objective, -row.worth[j])
			a.Set(limits+i, column, 1)
			a.Set(limits-1, column, c.Costs[id])
			if k := slices.Index(capped, id); k >= 0 {
				a.Set(k, column, 1)
			}
		}
	}
	least, x, err := lp.Simplex(objective, a, b, 1e-7, basis)
	if err == nil && slices.Max(x[limits:equations]) > 1e-4 {
		return 0, lp.ErrInfeasible
	}
	return -least, err
}

func TestAllocationEqualsTheLinearProgramme(t *testing.T) {
	infeasible := 0
	for seed := range uint64(120) {
		r := rand.New(rand.NewPCG(seed, 1))
		c, rows := randomCase(r, 5+r.IntN(12), seed%2 == 0, 0.3*r.Float64())
		want, errWant := optimum(c, rows)
		chosen, passes, err := allocateShards(c, rows, 1+r.IntN(3), keptOptions)
		if errors.Is(errWant, lp.ErrInfeasible) && err != nil && strings.Contains(err.Error(), "no allocation meets") {
			infeasible++
			continue
		}
		if err != nil || errWant != nil || passes != 1 {
			t.Fatalf("seed %d: %d passes and %v; the programme has %v", seed, passes, err, errWant)
		}
		oneRow := 0.0 // caps alone have a whole optimum
		for _, row := range rows {
			if c.Budget != nil {
				oneRow = max(oneRow, slices.Max(row.worth)-slices.Min(row.worth))
			}
		}
		if got := total(t, c, rows, chosen); got < want-oneRow-1e-4 || got > want+1e-4 {
			t.Errorf("seed %d: a worth of %v, and the programme has %v", seed, got, want)
		}
	}
	if infeasible < 10 || infeasible > 100 {
		t.Errorf("%d of the cases cannot be met", infeasible)
	}
}

func TestSmallSummariesOfShardsGiveTheSameOptimum(t *testing.T) {
	for seed := range uint64(12) {
		r := rand.New(rand.NewPCG(seed, 2))
		c, rows := randomCase(r, 10_000, seed%2 == 0, 0.3*r.Float64())
		slices.SortFunc(rows, func(a, b testRow) int { return int(slices.Max(a.worth) - slices.Max(b.worth)) }) // unlike shards
		whole, _, errWhole := allocateShards(c, rows, 1, keptOptions)
		chosen, passes, err := allocateShards(c, rows, 5, 2000)
		if (err == nil) != (errWhole == nil) || err != nil && !strings.Contains(err.Error(), "no allocation meets") {
			t.Fatalf("seed %d: %v, and %v in one piece", seed, err, errWhole)
		}
		if err != nil {
			continue
		}
		if got, want := total(t, c, rows, chosen), total(t, c, rows, whole); math.Abs(got-want) > 6 || passes > 8 {
			t.Errorf("seed %d: a worth of %v after %d passes, want %v", seed, got, passes, want)
		}
	}
}

func TestEqualRowsAreSplitExactly(t *testing.T) {
	rows := slices.Repeat([]testRow{{[]string{"none", "a", "b"}, []float64{5, 6, 7}}}, 20_000)
	for _, c := range []Constraints{
		{Shares: map[string]float64{"a": 0.29}, Counts: map[string]int64{"b": 3}},
		{Shares: map[string]float64{"a": 0.29, "none": 0.70985}, Costs: map[string]float64{"b": 0.1}, Budget: new(0.3)},
		{Shares: map[string]float64{"a": 0.29}, Costs: map[string]float64{"b": 1}, Budget: new(3.9999999)},
	} {
		chosen, _, err := allocateShards(c, rows, 3, 2000)
		if err != nil {
			t.Fatal(err)
		}
		if got := total(t, c, rows, chosen); got != 5*20_000+5800+2*3 {
			t.Errorf("%+v: a worth of %v", c, got)
		}
	}
}

func TestAConflictNamesItsLimits(t *testing.T) {
	c := Constraints{Shares: map[string]float64{"a": 0.2, "b": 0.2, "c": 0}, Costs: map[string]float64{"d": 1}, Budget: new(0.0)}
	rows := slices.Repeat([]testRow{{[]string{"a", "b"}, []float64{1, 2}}, {[]string{"none", "c", "d"}, []float64{1, 2, 3}}}, 2500)
	for _, capacity := range []int{500, keptOptions} {
		_, _, err := allocateShards(c, rows, 2, capacity)
		if want := `meets the limit of "a", which is 1000 of the 5000 rows, together with the limit of "b", which is 1000 of the 5000 rows:`; !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v", err)
		}
	}
}

func TestOtherRowsThanWereSummarizedAreRefused(t *testing.T) {
	ids, c := []string{"none", "a"}, Constraints{Shares: map[string]float64{"a": 0.5}}
	plan := must(Settle(c, 1, func(s *Summary) error {
		s.Add(ids, []float64{0, 1})
		s.Add(ids, []float64{0, 2})
		return nil
	}))
	chooser := must(plan.Apply(1))
	chooser.Choose(ids, []float64{0, 3})
	chooser.Choose(ids, []float64{0, 2})
	first := must(NewPlan(c))
	_, otherShard := plan.Apply(2)
	_, unsettled := first.Apply(1)
	for i, err := range []error{chooser.Close(), otherShard, unsettled, first.Summarize(1).Merge(first.Summarize(1)), first.Summarize(1).Merge(plan.Summarize(2))} {
		if err == nil {
			t.Errorf("mistake %d is accepted", i)
		}
	}
}

// BenchmarkSettle reports the passes that many rows need.
func BenchmarkSettle(b *testing.B) {
	ids := []string{"none", "a", "b"}
	c := Constraints{Shares: map[string]float64{"a": 0.2, "b": 0.1}, Costs: map[string]float64{"a": 1, "b": 3}, Budget: new(0.0)}
	for _, n := range []int{40_000, 2_000_000, 100_000_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for *c.Budget = 0.4 * float64(n); b.Loop(); {
				plan := must(Settle(c, 1, func(s *Summary) error {
					r, worth := rand.New(rand.NewPCG(1, 1)), make([]float64, 3)
					for range n {
						worth[1] = r.ExpFloat64()
						worth[2] = worth[1] + r.NormFloat64()
						s.Add(ids, worth)
					}
					return nil
				}))
				b.ReportMetric(float64(plan.Round), "passes")
			}
		})
	}
}
