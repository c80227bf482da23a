package policytree

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// table is rows with their contrasts: each score less the row's mean score,
// times the row's weight. What all actions share is noise to a choice among them.
type table struct {
	rows      []Row
	actions   int
	contrasts []float64 // row after row
}

func newTable(rows []Row) *table {
	t := &table{rows: rows, actions: len(rows[0].Scores)}
	t.contrasts = make([]float64, 0, len(rows)*t.actions)
	for i, row := range rows {
		mean := floats.Sum(row.Scores) / float64(t.actions)
		for _, score := range row.Scores {
			t.contrasts = append(t.contrasts, t.weight(i)*(score-mean))
		}
	}
	return t
}

func (t *table) weight(row int) float64 { return cmp.Or(t.rows[row].Weight, 1) }

func (t *table) of(row int) []float64 { return t.contrasts[row*t.actions : (row+1)*t.actions] }

func (t *table) all() []int {
	rows := make([]int, len(t.rows))
	for i := range rows {
		rows[i] = i
	}
	return rows
}

func (t *table) partition(rows []int, s split) (yes, no []int) {
	for _, i := range rows {
		if s.holds(t.rows[i].Bins) {
			yes = append(yes, i)
		} else {
			no = append(no, i)
		}
	}
	return yes, no
}

func (t *table) sizes() []float64 {
	sizes := make([]float64, len(t.rows))
	for i := range sizes {
		sizes[i] = floats.Norm(t.of(i), 2)
	}
	return sizes
}

// lightlyClipped shrinks fewer than log n rows, which is the rate at which an
// estimate still aims at the mean with a normal sample's error bounds.
func (t *table) lightlyClipped() *table { return t.clipped(math.Log(float64(len(t.rows)) + 2)) }

// firmlyClipped shrinks about the square root of the rows that make up the
// contrasts' total. That is still a vanishing share.
func (t *table) firmlyClipped() *table {
	sizes := t.sizes()
	ratio := floats.Sum(sizes) / cmp.Or(floats.Norm(sizes, 2), 1)
	return t.clipped(max(1, 2*ratio))
}

// clipped shrinks each row's contrasts to a size of at most τ, where
// Σ min(size², τ²) = zτ², as in adaptive Huber regression. Fewer than z shrink.
func (t *table) clipped(z float64) *table {
	sizes := t.sizes()
	sorted := slices.DeleteFunc(slices.Sorted(slices.Values(sizes)), func(size float64) bool { return size == 0 })
	z = min(z, float64(len(sorted))/2)
	limit, norm := math.Inf(1), 0.0
	for i, size := range sorted {
		norm = math.Hypot(norm, size)
		if room := z - float64(len(sorted)-1-i); room > 0 {
			if size > norm/math.Sqrt(room) {
				break
			}
			limit = norm / math.Sqrt(room)
		}
	}
	clipped := &table{t.rows, t.actions, slices.Clone(t.contrasts)}
	for i, size := range sizes {
		if size > limit {
			floats.Scale(limit/size, clipped.of(i))
		}
	}
	return clipped
}

// bestAction returns the action with the highest total on some rows.
func (t *table) bestAction(rows []int) int {
	totals := make([]float64, t.actions)
	for _, i := range rows {
		floats.Add(totals, t.of(i))
	}
	return floats.MaxIdx(totals)
}

// advantage returns by how many standard errors one tree earns more than
// another on some rows. It is 0 if they play alike.
func (t *table) advantage(of, over *node, rows []int) float64 {
	var total, squares, open float64
	for position, i := range rows {
		row := &t.rows[i]
		open += of.leafOf(row.Bins).earns(t.of(i)) - over.leafOf(row.Bins).earns(t.of(i))
		if next := position + 1; row.Cluster == 0 || next == len(rows) || t.rows[rows[next]].Cluster != row.Cluster {
			total, squares, open = total+open, squares+open*open, 0
		}
	}
	return total / cmp.Or(math.Sqrt(squares), 1)
}
