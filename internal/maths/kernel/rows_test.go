package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRowKernelsMatchTheirTwins(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for count := range 6 {
		rows, entries := make([]Row, 8), make([]Entry, count)
		for i := range rows {
			for j := range Width {
				rows[i][j] = float32(rng.NormFloat64())
			}
		}
		for j, v := range rows[7] {
			rows[7][j] = v * v
		}
		for i := range entries {
			entries[i] = Entry{rng.Uint32N(4), float32(rng.NormFloat64())}
		}
		pace := &Pace{0.1, 0.9, 0.2, 1e-3, 0.3}
		for name, twins := range map[string][2]func(r []Row){
			"Gather":  {func(r []Row) { Gather(&r[4], r, entries) }, func(r []Row) { gatherGo(&r[4], r, entries) }},
			"Scatter": {func(r []Row) { Scatter(r, entries, &r[4]) }, func(r []Row) { scatterGo(r, entries, &r[4]) }},
			"Project": {func(r []Row) { Project(r[5][:], r, entries, &r[4]) }, func(r []Row) { projectGo(r[5][:], r, entries, &r[4]) }},
			"Rectify": {func(r []Row) { Rectify(&r[0], &r[1]) }, func(r []Row) { rectifyGo(&r[0], &r[1]) }},
			"Gate":    {func(r []Row) { Gate(&r[0], &r[1], &r[2]) }, func(r []Row) { gateGo(&r[0], &r[1], &r[2]) }},
			"Step":    {func(r []Row) { Step(&r[0], &r[1], &r[7], &r[2], pace) }, func(r []Row) { stepGo(&r[0], &r[1], &r[7], &r[2], pace) }},
		} {
			got, want := slices.Clone(rows), slices.Clone(rows)
			twins[0](got)
			twins[1](want)
			for i := range got {
				if !slices.EqualFunc(got[i][:], want[i][:], func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-5 }) {
					t.Errorf("%s with %d entries, row %d:\n got %v\nwant %v", name, count, i, got[i], want[i])
				}
			}
		}
	}
}
