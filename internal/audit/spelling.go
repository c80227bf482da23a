package audit

import (
	"fmt"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// So many action ids are compared, if they are no longer than this.
const maxSpellings, maxSpelling = 10_000, 256

// Spellings notices two action ids that look like one typed in two ways.
type Spellings struct {
	found    []string
	seen     map[string]bool
	byFolded map[string]string
	offer    *ballast.Action // the start of the last list, which rows often share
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
	if id == "" || s.seen[id] || len(s.seen) == maxSpellings || len(id) > maxSpelling {
		return
	}
	if s.seen == nil {
		s.seen, s.byFolded = map[string]bool{}, map[string]string{}
	}
	folded := strings.ToLower(strings.Trim(parse.Code(norm.NFKC.String(id)), " \t.,"))
	if other, ok := s.byFolded[folded]; ok && len(s.found) < 10 {
		s.found = append(s.found, fmt.Sprintf("The actions %+q and %+q count as two. If they are one, spell them alike.", other, id))
	}
	s.seen[id], s.byFolded[folded] = true, id
}

// Warnings returns a sentence for each pair found.
func (s *Spellings) Warnings() []string { return s.found }
