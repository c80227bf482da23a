package analysis

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/feature"
	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

const (
	maxStrata = 10_000
	// minStratumRows is the mean size below which shares say more of luck than of
	// the design.
	minStratumRows = 20
)

// strata estimate the probabilities of an experiment that was randomised within
// groups of rows, such as sites, with shares of their own.
type strata struct {
	names []string
	met   []bool // for each name, whether a row has had it
	// weights are those of the rows that have no probability: by stratum, and by
	// stratum and action.
	weights map[uint64]float64
	played  map[stratumAction]float64
}

type stratumAction struct {
	stratum uint64
	action  *tally
}

func (s *strata) of(e *logs.Event) (stratum uint64) {
	for i, name := range s.names {
		for _, item := range e.Context.Items() {
			if parse.Covers(name, item.Name) {
				stratum, s.met[i] = feature.Cross(feature.Cross(stratum, item.Key), math.Float64bits(item.Value)), true
			}
		}
	}
	return stratum
}

func (s *strata) add(e *logs.Event, action *tally) error {
	if len(s.names) == 0 || e.Probability > 0 {
		return nil
	}
	if s.weights == nil {
		s.weights, s.played = map[uint64]float64{}, map[stratumAction]float64{}
	}
	stratum, weight := s.of(e), cmp.Or(e.Weight, 1)
	s.weights[stratum] += weight
	s.played[stratumAction{stratum, action}] += weight
	if len(s.weights) > maxStrata {
		return fmt.Errorf("--strata makes more groups than the limit of %d: name columns that have few values", maxStrata)
	}
	return nil
}

// check follows the last row.
func (s *strata) check(rows int) error {
	if len(s.names) > 0 && rows == 0 {
		return errors.New("--strata is for a log without probabilities, and this one has them")
	}
	if i := slices.Index(s.met, false); i >= 0 {
		return fmt.Errorf("--strata names %q, which is not among the features of the context", s.names[i])
	}
	if len(s.weights) > 1 && rows < minStratumRows*len(s.weights) {
		return fmt.Errorf("--strata makes %d groups of %d rows, too small for their shares to stand for probabilities: name columns that have few values", len(s.weights), rows)
	}
	return nil
}

// share is the action's within the row's stratum, or 0 if there are no strata.
func (s *strata) share(e *logs.Event, action *tally) float64 {
	if s.weights == nil || e.Probability > 0 {
		return 0
	}
	stratum := s.of(e)
	return s.played[stratumAction{stratum, action}] / s.weights[stratum]
}
