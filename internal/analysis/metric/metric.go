// Package metric reads the names of further outcomes, such as "margin" or
// "returned/orders", and the guardrails that bound their lifts.
package metric

import (
	"fmt"
	"strings"
)

// Metric is the mean of an outcome for each decision or, if it has a
// Denominator, the ratio of two outcomes' sums.
type Metric struct {
	Numerator, Denominator string
}

// Parse reads "NAME" or "NAME/NAME".
func Parse(text string) (Metric, error) {
	numerator, denominator, isRatio := strings.Cut(text, "/")
	m := Metric{strings.TrimSpace(numerator), strings.TrimSpace(denominator)}
	if m.Numerator == "" || isRatio && m.Denominator == "" || strings.Contains(denominator, "/") {
		return Metric{}, fmt.Errorf("%.60q is not a metric: write a name, or two with a / between them", text)
	}
	return m, nil
}

// String is the metric's name, which [Parse] reads.
func (m Metric) String() string { return strings.Join(m.Outcomes(), "/") }

// Outcomes names the one or two outcomes that the metric is made of.
func (m Metric) Outcomes() []string {
	if m.Denominator == "" {
		return []string{m.Numerator}
	}
	return []string{m.Numerator, m.Denominator}
}
