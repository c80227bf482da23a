package study

import (
	"encoding/json"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Result is what a study found.
type Result struct {
	Study    string `json:"study"`
	Question string `json:"question"`
	Settings
	// A run is Shortened if it has fewer than the FullRounds that the claims are about.
	FullRounds int             `json:"full_rounds"`
	Shortened  bool            `json:"shortened"`
	Verdicts   map[Verdict]int `json:"verdicts"` // how many claims have each
	Claims     []Claim         `json:"claims"`
	Sections   []Section       `json:"sections"`
}

// Section is one part of a result. Text says what was run and how to read it.
type Section struct {
	Title string `json:"title"`
	Text  string `json:"text"`
	Table Table  `json:"rows"`
	Plots []Plot `json:"plots,omitempty"`
}

// Table has columns of labels, then columns of numbers.
type Table struct {
	Labels, Columns []string
	Shares          []string // the Columns that people read as percentages
	Rows            []Row
}

// Row is a line of a [Table]. NaN is a number that does not exist.
type Row struct {
	Labels []string
	Values []float64
}

func (t *Table) add(labels []string, values ...float64) { t.Rows = append(t.Rows, Row{labels, values}) }

// MarshalJSON writes each row as an object, with null for a number that is not
// finite.
func (t Table) MarshalJSON() ([]byte, error) {
	rows := make([]map[string]any, len(t.Rows))
	for i, row := range t.Rows {
		rows[i] = map[string]any{}
		for j, label := range row.Labels {
			rows[i][t.Labels[j]] = label
		}
		for j, value := range row.Values {
			rows[i][t.Columns[j]] = finiteOrNil(value)
		}
	}
	return json.Marshal(rows)
}

// Plot is a chart of curves.
type Plot struct {
	Title   string  `json:"title"`
	Caption string  `json:"caption,omitempty"`
	XLabel  string  `json:"x_label"`
	YLabel  string  `json:"y_label"`
	LogX    bool    `json:"log_x,omitempty"`
	LogY    bool    `json:"log_y,omitempty"`
	Curves  []Curve `json:"curves"`
}

// Curve is one line of a [Plot].
type Curve struct {
	Name      string  `json:"name"`
	X         Numbers `json:"x"`
	Y         Numbers `json:"y"`
	Low       Numbers `json:"low,omitempty"` // with High, a band round the line
	High      Numbers `json:"high,omitempty"`
	Reference bool    `json:"reference,omitempty"` // a bound or slope to compare with
	Scatter   bool    `json:"scatter,omitempty"`   // points with no line
}

// addMean appends the mean of values at x, with a band of two standard errors.
func (c *Curve) addMean(x float64, values []float64) {
	mean, standardError := meanAndError(values)
	c.X, c.Y = append(c.X, x), append(c.Y, mean)
	c.Low, c.High = append(c.Low, mean-2*standardError), append(c.High, mean+2*standardError)
}

// Numbers is a list that may hold NaN and infinities, which are null in JSON.
type Numbers []float64

// MarshalJSON implements json.Marshaler.
func (n Numbers) MarshalJSON() ([]byte, error) { return json.Marshal(each(n, finiteOrNil)) }

func finiteOrNil(value float64) *float64 {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return nil
	}
	return &value
}

// each returns what pick gives for each item.
func each[T, U any](items []T, pick func(T) U) []U {
	picked := make([]U, len(items))
	for i, item := range items {
		picked[i] = pick(item)
	}
	return picked
}

func meanAndError(values []float64) (mean, standardError float64) {
	mean, deviation := stat.MeanStdDev(values, nil)
	return mean, stat.StdErr(deviation, float64(len(values)))
}

func quantile(values []float64, share float64) float64 {
	return stat.Quantile(share, stat.Empirical, slices.Sorted(slices.Values(values)), nil)
}
