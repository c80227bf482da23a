package accumulate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/core/slate"
	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

const (
	maxStrata = 10_000
	// minStratumRows is the mean size below which shares say more of luck than of
	// the design.
	minStratumRows = 20
)

// Strata estimate the probabilities of an experiment that was randomised within
// groups of rows, such as sites, with shares of their own. So does each slot of
// a slate.
type Strata struct {
	Names []string
	// Groups hold the rows that have no probability.
	Groups map[uint64]*stratum
	met    []bool // for each name, whether a row has had it
}

// stratum is the weight of its rows: in all, and by the number of their action.
type stratum struct {
	Weight float64
	Played map[int]float64
}

func (s *Strata) key(e *logs.Event) (key uint64) {
	items := e.Context.Items()
	if slot, ok := slate.Of(items); ok {
		key = feature.Mix(uint64(slot + 1))
	}
	for _, name := range s.Names {
		for i := range items {
			if parse.Covers(name, items[i].Name) {
				key = hashItems(key, items[i:i+1])
			}
		}
	}
	return key
}

func (s *Strata) add(e *logs.Event, action *Action) error {
	if e.Probability > 0 {
		return nil
	}
	if _, inSlot := slate.Of(e.Context.Items()); !inSlot && len(s.Names) == 0 {
		return nil
	}
	for i, name := range s.Names {
		s.met[i] = s.met[i] || slices.ContainsFunc(e.Context.Items(), func(item feature.Item) bool { return parse.Covers(name, item.Name) })
	}
	if s.Groups == nil {
		s.Groups = map[uint64]*stratum{}
	}
	key, weight := s.key(e), cmp.Or(e.Weight, 1)
	if s.Groups[key] == nil {
		s.Groups[key] = &stratum{Played: map[int]float64{}}
	}
	s.Groups[key].Weight += weight
	s.Groups[key].Played[action.Number] += weight
	if len(s.Groups) > maxStrata {
		return fmt.Errorf("--strata makes more groups than the limit of %d: name columns that have few values", maxStrata)
	}
	return nil
}

// check follows the last row.
func (s *Strata) check(rows int) error {
	if len(s.Names) > 0 && rows == 0 {
		return errors.New("--strata is for a log without probabilities, and this one has them")
	}
	if i := slices.Index(s.met, false); i >= 0 {
		return fmt.Errorf("--strata names %q, which no row has", s.Names[i])
	}
	if len(s.Names) > 0 && len(s.Groups) > 1 && rows < minStratumRows*len(s.Groups) {
		return fmt.Errorf("--strata makes %d groups of %d rows, too small for their shares to stand for probabilities: name columns that have few values", len(s.Groups), rows)
	}
	return nil
}

// of returns a row's stratum, or nil if it has none.
func (s *Strata) of(e *logs.Event) *stratum {
	if s.Groups == nil || e.Probability > 0 {
		return nil
	}
	return s.Groups[s.key(e)]
}

// HasEverywhere reports whether every stratum plays an action.
func (s *Strata) HasEverywhere(a *Action) bool {
	for _, group := range s.Groups {
		if group.Played[a.Number] == 0 {
			return false
		}
	}
	return true
}
