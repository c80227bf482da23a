package kernel

import "math"

// Width is the length of a Row.
const Width = 64

// Row is a vector of a network's layer.
type Row = [Width]float32

// Entry is one term of a sparse vector. Its Row must be an index of the rows
// that it is used with: the AVX2 forms do not check.
type Entry = struct {
	Row   uint32
	Value float32
}

// Gather sets dst to Σ value·row.
func Gather(dst *Row, rows []Row, entries []Entry) {
	if hasAVX2 {
		gatherAVX2(dst, rows, entries)
	} else {
		gatherGo(dst, rows, entries)
	}
}

// Scatter adds value·x to each entry's row.
func Scatter(rows []Row, entries []Entry, x *Row) {
	if hasAVX2 {
		scatterAVX2(rows, entries, x)
	} else {
		scatterGo(rows, entries, x)
	}
}

// Project sets dst[i] to xᵀ·row, for the row of entries[i].
func Project(dst []float32, rows []Row, entries []Entry, x *Row) {
	if hasAVX2 {
		projectAVX2(dst[:len(entries)], rows, entries, x)
	} else {
		projectGo(dst, rows, entries, x)
	}
}

// Rectify raises each of x to its floor.
func Rectify(x, floor *Row) {
	if hasAVX2 {
		rectifyAVX2(x, floor)
	} else {
		rectifyGo(x, floor)
	}
}

// Gate zeroes dst wherever x is not above its floor.
func Gate(dst, x, floor *Row) {
	if hasAVX2 {
		gateAVX2(dst, x, floor)
	} else {
		gateGo(dst, x, floor)
	}
}

// Pace holds the coefficients of a Step.
type Pace = struct {
	Rate, Keep float32
	Smoothing  float32 // of the squares
	Floor      float32 // added to each square, so that it stays a normal number
	Averaging  float32
}

// Step is one of RMSProp with weight decay and a running average of the weights.
// It uses up the gradient:
//
//	s += Smoothing·(g² + Floor − s);  w = Keep·w − Rate·g/√s;  a += Averaging·(w − a);  g = 0
func Step(weights, gradient, squares, average *Row, p *Pace) {
	if hasAVX2 {
		stepAVX2(weights, gradient, squares, average, p)
	} else {
		stepGo(weights, gradient, squares, average, p)
	}
}

func gatherGo(dst *Row, rows []Row, entries []Entry) {
	*dst = Row{}
	for _, e := range entries {
		for j, v := range &rows[e.Row] {
			dst[j] += e.Value * v
		}
	}
}

func scatterGo(rows []Row, entries []Entry, x *Row) {
	for _, e := range entries {
		row := &rows[e.Row]
		for j, v := range x {
			row[j] += e.Value * v
		}
	}
}

func projectGo(dst []float32, rows []Row, entries []Entry, x *Row) {
	for i, e := range entries {
		var sum float32
		for j, v := range &rows[e.Row] {
			sum += x[j] * v
		}
		dst[i] = sum
	}
}

func rectifyGo(x, floor *Row) {
	for j := range x {
		x[j] = max(x[j], floor[j])
	}
}

func gateGo(dst, x, floor *Row) {
	for j := range dst {
		if x[j] <= floor[j] {
			dst[j] = 0
		}
	}
}

func stepGo(weights, gradient, squares, average *Row, p *Pace) {
	for j, g := range gradient {
		squares[j] += p.Smoothing * (g*g + p.Floor - squares[j])
		weights[j] = p.Keep*weights[j] - p.Rate*g/float32(math.Sqrt(float64(squares[j])))
		average[j] += p.Averaging * (weights[j] - average[j])
	}
	*gradient = Row{}
}
