package audit

import (
	"fmt"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

const (
	maxSpelling        = 256     // bytes of a name that is compared
	maxSpellings       = 100_000 // names in all
	maxFeatureSpelling = 10_000  // of one feature, or of the actions
	maxPairs           = 10
	// In Vowpal Wabbit text a category is a name with "=" in it. Only so many
	// rows are searched for those, as that means looking at every name.
	labelRows = 10_000
)

// Spellings notices two action ids, or two categories of a feature, that look
// like one typed in two ways.
type Spellings struct {
	found    []string
	seen     map[uint64]bool
	features map[string]*spelt // the actions are under ""
	offer    *ballast.Action   // the start of the last list, which rows often share
	rows     int
}

// spelt is the values of one feature.
type spelt struct {
	byFolded map[string]string
	warned   bool
}

// AddOffer takes in the actions of a row.
func (s *Spellings) AddOffer(actions []ballast.Action) {
	if len(actions) == 0 || s.offer == &actions[0] {
		return
	}
	s.offer = &actions[0]
	for _, action := range actions {
		s.Add(action.ID)
	}
}

// Add takes in an action's id.
func (s *Spellings) Add(id string) {
	if other, ok := s.twin(feature.Hash(id), "", id); ok {
		s.found = append(s.found, fmt.Sprintf("The actions %+q and %+q count as two. If they are one, spell them alike.", other, id))
	}
}

// AddContext takes in the categories of a row.
func (s *Spellings) AddContext(context *feature.Set) {
	s.rows++
	items := context.Items()
	for i := range items {
		name, category := items[i].Name, items[i].Category
		if category == "" && s.rows <= labelRows {
			name, category, _ = strings.Cut(name, "=")
		}
		if category == "" || name == "" {
			continue
		}
		if other, ok := s.twin(items[i].Key, name, category); ok && !s.features[name].warned {
			s.features[name].warned = true
			s.found = append(s.found, fmt.Sprintf("The categories %+q and %+q of %s count as two. If they are one, spell them alike.", other, category, parse.Quote(name)))
		}
	}
}

// twin records a value, and returns an earlier spelling of it if it is new.
func (s *Spellings) twin(key uint64, name, value string) (other string, found bool) {
	if value == "" || s.seen[key] || len(s.seen) == maxSpellings || len(value) > maxSpelling || len(s.found) == maxPairs {
		return "", false
	}
	if s.seen == nil {
		s.seen, s.features = map[uint64]bool{}, map[string]*spelt{}
	}
	values := s.features[name]
	if values == nil {
		values = &spelt{byFolded: map[string]string{}}
		s.features[strings.Clone(name)] = values
	}
	if len(values.byFolded) == maxFeatureSpelling {
		return "", false
	}
	value = strings.Clone(value) // it may be part of a long line
	folded := strings.Join(strings.Fields(cases.Fold().String(strings.Trim(parse.Code(norm.NFKC.String(value)), " \t.,"))), " ")
	other, found = values.byFolded[folded]
	s.seen[key], values.byFolded[folded] = true, value
	return other, found
}

// Warnings returns a sentence for each pair found.
func (s *Spellings) Warnings() []string { return s.found }
