package metric

import (
	"fmt"
	"math"
	"regexp"
	"strconv"

	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

// Status says whether a guardrail is kept.
type Status string

// The statuses.
const (
	Holds   Status = "holds"
	Broken  Status = "broken"
	Unknown Status = Status(stats.Unknown)
)

// Guardrail is a bound on a metric's lift.
type Guardrail struct {
	Metric Metric
	// AtMost says that Bound is the greatest lift allowed, and not the least.
	AtMost bool
	// Bound is in the metric's unit or, if Relative, a share of the baseline's
	// size, such as 0.02.
	Bound    float64
	Relative bool
}

var guardrailForm = regexp.MustCompile(`^([^<>]+)([<>])=?\s*([^\s%]+)\s*(%?)\s*$`)

// ParseGuardrail reads a guardrail such as "returned<=+2%" or "margin>=-0.5".
func ParseGuardrail(text string) (Guardrail, error) {
	parts := guardrailForm.FindStringSubmatch(text)
	if parts == nil {
		return Guardrail{}, fmt.Errorf("%.60q is not a guardrail: write a metric, <= or >=, and a bound on its lift, as in returned<=+2%% or margin>=-0.5", text)
	}
	m, err := Parse(parts[1])
	if err != nil {
		return Guardrail{}, err
	}
	bound, err := strconv.ParseFloat(parts[3], 64)
	if err != nil || math.IsNaN(bound) || math.IsInf(bound, 0) {
		return Guardrail{}, fmt.Errorf("the bound of the guardrail %.60q must be a number, such as -0.5 or +2%%", text)
	}
	g := Guardrail{Metric: m, AtMost: parts[2] == "<", Bound: bound, Relative: parts[4] != ""}
	if g.Relative {
		g.Bound /= 100
	}
	return g, nil
}

// String is the guardrail as [ParseGuardrail] reads it.
func (g Guardrail) String() string {
	relation := ">="
	if g.AtMost {
		relation = "<="
	}
	if g.Relative {
		return fmt.Sprintf("%v%s%+.12g%%", g.Metric, relation, 100*g.Bound)
	}
	return fmt.Sprintf("%v%s%+.12g", g.Metric, relation, g.Bound)
}

// Judge takes the intervals of the metric's lift, in its unit and as a share of
// the baseline's size. A guardrail holds only if all of its interval is within
// the bound, so a lack of evidence never passes for safety.
func (g Guardrail) Judge(lift, relative stats.Interval) Status {
	if g.Relative && g.Bound != 0 { // a bound of 0 is the same either way, and needs no baseline
		lift = relative
	}
	within, beyond := lift.Low >= g.Bound, lift.High < g.Bound
	if g.AtMost {
		within, beyond = lift.High <= g.Bound, lift.Low > g.Bound
	}
	switch {
	case within:
		return Holds
	case beyond:
		return Broken
	}
	return Unknown
}
