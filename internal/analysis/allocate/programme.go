package allocate

import (
	"container/heap"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

const (
	tolerance = 1e-6 // in rows
	level     = 1e-9 // a difference of rates that counts as none
)

var errStuck = errors.New("the prices could not be found: the costs may be too far apart in size")

// programme is the linear programme of weighted rows, which may be split among
// their options. It is solved by the dual simplex method with long steps, so an
// iteration costs one look at each option, and few are needed.
//
// Each row always holds a best option at the current prices, its key. The basis
// has one further variable for each limit.
type programme struct {
	*layout
	rows   []weightedRow
	prices []float64
	room   []float64 // what the keys leave of each limit
	basis  []variable
	lu     mat.LU
	// solution has the values of the basis, once solve has found the optimum.
	solution []float64
}

type weightedRow struct {
	options []option
	key     int
	weight  float64
}

// variable is the part of a row that takes an option as good as its key. With a
// row of -1 it is the unused part of a limit, whose price then stays as it is.
type variable struct{ row, option int }

// solve moves the prices to the optimum. If there is none, it returns a
// weighting of the limits under which the rows must use more than there is.
func (p *programme) solve() (proof []float64, err error) {
	if p.limits == 0 {
		return nil, nil
	}
	for k := range p.limits {
		p.basis = append(p.basis, variable{-1, k})
	}
	for range 500 * (p.limits + 10) {
		values, err := p.values()
		if err != nil {
			return nil, err
		}
		if p.rekey(values) {
			continue
		}
		leaving := p.worst(values)
		if leaving < 0 {
			p.solution = values
			return nil, nil
		}
		direction, err := p.solveFor(true, unitVector(p.limits, leaving, -math.Copysign(1, values[leaving])))
		if err != nil {
			return nil, err
		}
		if !p.step(leaving, direction, math.Abs(values[leaving])) {
			return direction, nil
		}
	}
	return nil, errStuck
}

func unitVector(n, i int, value float64) []float64 {
	v := make([]float64, n)
	v[i] = value
	return v
}

// values factorises the basis, and returns the values of its variables.
func (p *programme) values() ([]float64, error) {
	columns := mat.NewDense(p.limits, p.limits, nil)
	for j, v := range p.basis {
		if column := columns.RawRowView(j); v.row < 0 {
			column[v.option] = 1
		} else {
			row := &p.rows[v.row]
			p.use(column, int(row.options[v.option].kind), 1)
			p.use(column, int(row.options[row.key].kind), -1)
		}
	}
	p.lu.Factorize(columns.T())
	return p.solveFor(false, p.room)
}

func (p *programme) solveFor(transposed bool, right []float64) ([]float64, error) {
	var solution mat.VecDense
	if err := p.lu.SolveVecTo(&solution, transposed, mat.NewVecDense(p.limits, right)); err != nil {
		return nil, errStuck
	}
	return solution.RawVector().Data, nil
}

// setKey moves a whole row to another option.
func (p *programme) setKey(row *weightedRow, key int) {
	p.use(p.room, int(row.options[row.key].kind), row.weight)
	p.use(p.room, int(row.options[key].kind), -row.weight)
	row.key = key
}

// rekey finds a row whose key is left less than nothing, and makes that option
// a variable, so that it can leave.
func (p *programme) rekey(values []float64) (found bool) {
	for j, v := range p.basis {
		if v.row < 0 || values[j] <= 0 {
			continue
		}
		row, taken := &p.rows[v.row], 0.0
		for k, other := range p.basis {
			if other.row == v.row {
				taken += values[k]
			}
		}
		if taken > row.weight+2*tolerance {
			p.basis[j].option = row.key
			p.setKey(row, v.option)
			return true
		}
	}
	return false
}

// worst returns the variable that is furthest from allowed, or -1. None may be
// negative, and a limit that has a price must be used up.
func (p *programme) worst(values []float64) int {
	worst, most := -1, tolerance
	for j, v := range p.basis {
		fault := -values[j]
		if v.row < 0 && p.prices[v.option] > 0 {
			fault = math.Abs(fault)
		}
		if fault > most {
			worst, most = j, fault
		}
	}
	return worst
}

// crossing is where, along a direction, a variable becomes as good as its row's
// key, or a price reaches 0.
type crossing struct {
	at float64
	variable
}

type crossings []crossing

func (c crossings) Len() int           { return len(c) }
func (c crossings) Less(i, j int) bool { return c[i].at < c[j].at }
func (c crossings) Swap(i, j int)      { c[i], c[j] = c[j], c[i] }
func (crossings) Push(any)             {} // the heap only changes in place
func (c *crossings) Pop() any          { *c = (*c)[:len(*c)-1]; return nil }

// step moves the prices along a direction, and rows to other options as they
// cross, until that has made up the leaving variable's fault. It reports whether
// it could.
func (p *programme) step(leaving int, direction []float64, fault float64) (madeUp bool) {
	charges, rates := p.charges(p.prices), p.charges(direction)
	p.basis[leaving] = variable{-1, -1}
	var ahead crossings
	for k, d := range direction {
		if d < -level {
			ahead = append(ahead, crossing{p.prices[k] / -d, variable{-1, k}})
		}
	}
	for i := range p.rows {
		if c, ok := p.nextCrossing(i, charges, rates); ok {
			ahead = append(ahead, c)
		}
	}
	heap.Init(&ahead)
	var last crossing
	for len(ahead) > 0 {
		last = ahead[0]
		// A row that is split cannot be passed as a whole.
		if last.row < 0 || slices.ContainsFunc(p.basis, func(v variable) bool { return v.row == last.row }) {
			madeUp = true
			break
		}
		row := &p.rows[last.row]
		fault -= row.weight * (rates[row.options[row.key].kind] - rates[row.options[last.option].kind])
		if fault <= tolerance {
			madeUp = true
			break
		}
		p.setKey(row, last.option)
		if c, ok := p.nextCrossing(last.row, charges, rates); ok {
			ahead[0] = c
			heap.Fix(&ahead, 0)
		} else {
			heap.Pop(&ahead)
		}
	}
	for k, d := range direction {
		if math.Abs(d) > level {
			p.prices[k] = max(p.prices[k]+max(last.at, 0)*d, 0)
		}
	}
	p.basis[leaving] = last.variable
	if last.row < 0 {
		p.prices[last.option] = 0
	}
	return madeUp
}

// nextCrossing returns the first option that catches up with a row's key.
func (p *programme) nextCrossing(i int, charges, rates []float64) (first crossing, ok bool) {
	row := &p.rows[i]
	key := row.options[row.key]
	for j, o := range row.options {
		if closing := rates[key.kind] - rates[o.kind]; closing > level {
			if at := (key.worth - o.worth - (charges[key.kind] - charges[o.kind])) / closing; !ok || at < first.at {
				first, ok = crossing{at, variable{i, j}}, true
			}
		}
	}
	return first, ok
}

// choices returns an option for each row of a solved programme.
//
// Caps alone split no row. With a budget, the optimum may lie between two whole
// allocations that meet the caps, and this is the cheaper of them.
func (p *programme) choices() []int {
	choices := make([]int, len(p.rows))
	for i, row := range p.rows {
		choices[i] = row.key
	}
	if p.limits == 0 {
		return choices
	}
	values := p.solution
	saving, _ := p.solveFor(false, unitVector(p.limits, p.limits-1, -1)) // solve has found the basis sound
	for j, v := range p.basis {
		whole := math.Round(values[j])
		if math.Abs(values[j]-whole) > tolerance {
			whole = math.Copysign(1, saving[j])
		}
		if v.row >= 0 && whole > 0 {
			choices[v.row] = v.option
		}
	}
	return choices
}
