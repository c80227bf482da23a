package analysis

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// target is the user's own policy, which the log gives row by row: the cell NAME
// holds its action, or the cells NAME:ACTION its probabilities.
type target struct {
	name          string
	probabilities []float64
	// silent counts the rows on which it chooses nothing, and absent those on
	// which it chooses what is not on offer. It then plays as the log did.
	silent, absent int
}

// roundingSlack is how far from 1 probabilities may sum, when written with few digits.
const roundingSlack = 0.02

func (t *target) play(s *scene, known func(name string) bool) (play, error) {
	t.probabilities = slices.Grow(t.probabilities[:0], len(s.actions))[:len(s.actions)]
	clear(t.probabilities)
	total, choice := 0.0, ""
	give := func(action string, probability float64) error {
		total += probability
		if i := s.find(action); i >= 0 {
			t.probabilities[i] += probability
		} else if probability > 0 && !known(action) {
			return fmt.Errorf("--target %s chooses %.60q, which the log never offers, so what it earns cannot be told", t.name, action)
		}
		return nil
	}
	given := false
	for _, cell := range s.Aside {
		action, isProbability := strings.CutPrefix(cell.Name, t.name+":")
		if cell.Name == t.name {
			choice = cell.Text
		}
		if !isProbability || cell.Text == "" {
			continue
		}
		probability, ok := cell.Number()
		if given = true; !ok || !(probability >= 0 && probability <= 1) {
			return play{}, fmt.Errorf("%.60q is %.60q: it must be a probability, from 0 to 1", cell.Name, cell.Text)
		}
		if err := give(action, probability); err != nil {
			return play{}, err
		}
	}
	switch {
	case given && math.Abs(total-1) > roundingSlack:
		return play{}, fmt.Errorf("the probabilities of --target %s sum to %.4g, and not to 1", t.name, total)
	case !given && choice == "":
		t.silent++
		return s.asLogged(), nil
	case !given:
		if err := give(choice, 1); err != nil {
			return play{}, err
		}
	}
	floats.Scale(1/total, t.probabilities)
	p := s.mixed(t.probabilities)
	if missing := 1 - floats.Sum(t.probabilities); missing > 1e-9 {
		t.absent++
		p = play{p.ratio + missing, p.direct + missing*s.asLogged().direct}
	}
	return p, nil
}

// find returns the position of the action on offer that has a name, or -1. Data
// frames write the code 2 as 2.0, and a header may be in another letter case.
func (o offer) find(name string) int {
	for _, matches := range []func(string) bool{
		func(id string) bool { return id == name },
		func(id string) bool { return sameName(id, name) },
	} {
		if i := slices.IndexFunc(o.tallies, func(t *tally) bool { return t != nil && matches(t.name) }); i >= 0 {
			return i
		}
	}
	return -1
}

func sameName(a, b string) bool { return strings.EqualFold(parse.Code(a), parse.Code(b)) }

func (t *target) warnings() (warnings []string) {
	if t.silent > 0 {
		warnings = append(warnings, fmt.Sprintf("Rows on which target:%s chooses nothing, and is taken to play as the log did: %d.", t.name, t.silent))
	}
	if t.absent > 0 {
		warnings = append(warnings, fmt.Sprintf("Rows on which target:%s chooses an action that was not on offer, and is taken to play as the log did: %d.", t.name, t.absent))
	}
	return warnings
}
