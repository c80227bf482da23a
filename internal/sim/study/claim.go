package study

import (
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Verdict is what one run of a study says of a claim.
type Verdict string

// The verdicts.
const (
	Held       Verdict = "held"
	DidNotHold Verdict = "did not hold"
	CannotTell Verdict = "cannot tell"
)

// Claim is a statement that a study tests, with the figures that decide it.
type Claim struct {
	Claim    string  `json:"claim"`
	Verdict  Verdict `json:"verdict"`
	Evidence string  `json:"evidence"`
}

// fewestSeeds is the least from which a verdict is drawn. Regret is too skewed
// for a Student-t interval on fewer.
const fewestSeeds = 5

// inequality says that the mean of small is below factor times that of large.
// Both have a value for each seed.
type inequality struct {
	label        string
	small, large []float64
	factor       float64
	// missing says why the runs are not of the case in question, if they are not.
	missing string
}

func below(label string, small, large []float64) inequality {
	return inequality{label: label, small: small, large: large, factor: 1}
}

func (q inequality) times(factor float64) inequality {
	q.factor = factor
	return q
}

// given makes the inequality one about runs in which a rare event happened. Most
// must have had it. counts holds how often each run did.
func (q inequality) given(event string, counts []float64) inequality {
	if had := floats.Count(func(n float64) bool { return n > 0 }, counts); 2*had < len(counts) {
		q.missing = fmt.Sprintf("only %d of %d runs drew %s", had, len(counts), event)
	}
	return q
}

func (q inequality) String() string {
	bound := fmt.Sprintf("%.4g", stat.Mean(q.large, nil))
	if q.factor != 1 {
		bound = fmt.Sprintf("%v × %s", q.factor, bound)
	}
	return strings.TrimPrefix(fmt.Sprintf("%s: %.4g against %s", q.label, stat.Mean(q.small, nil), bound), ": ")
}

// judge tests a claim that consists of all these inequalities, by Student's t on
// the differences paired by seed. It held if each one's 95% interval says so, and
// did not if any says otherwise after Bonferroni's correction.
func judge(claim string, parts ...inequality) Claim {
	var evidence []string
	held, refuted := true, false
	for _, q := range parts {
		excess := floats.AddScaledTo(make([]float64, len(q.small)), q.small, -q.factor, q.large)
		mean, standardError := meanAndError(excess)
		student := distuv.StudentsT{Sigma: 1, Nu: float64(len(excess) - 1)}
		margin, rounding := student.Quantile(0.975)*standardError, 1e-9*math.Abs(stat.Mean(q.small, nil))
		held = held && q.missing == "" && -mean > margin+rounding
		refuted = refuted || q.missing == "" && mean > student.Quantile(1-0.025/float64(len(parts)))*standardError+rounding
		evidence = append(evidence, fmt.Sprintf("%s, a difference of %+.3g to %+.3g", q, mean-margin, mean+margin))
		if q.missing != "" {
			evidence = append(evidence, q.missing)
		}
	}
	verdict := CannotTell
	switch {
	case len(parts[0].small) < fewestSeeds:
		evidence = append(evidence, fmt.Sprintf("a verdict needs %d seeds", fewestSeeds))
	case refuted:
		verdict = DidNotHold
	case held:
		verdict = Held
	}
	return Claim{claim, verdict, strings.Join(evidence, "; ")}
}

// shortened withholds the verdict of a run with fewer rounds than the claim is
// about. Policies that lead at first are often overtaken.
func (c Claim) shortened(rounds, full int) Claim {
	if c.Verdict != CannotTell {
		c.Evidence += fmt.Sprintf("; it %s over %d rounds, but a verdict needs %d", c.Verdict, rounds, full)
		c.Verdict = CannotTell
	}
	return c
}

// outcomes holds a value for each seed, under the labels of a table's row.
type outcomes map[[2]string][]float64

func (o outcomes) of(first, second string) []float64 { return o[[2]string{first, second}] }

func (o outcomes) set(first, second string, values []float64) { o[[2]string{first, second}] = values }
