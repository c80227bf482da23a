package accumulate

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// Fallback is why a target plays as the log did.
type Fallback uint8

// The reasons.
const (
	NoFallback Fallback = iota
	Silent              // it chooses nothing
	NotOffered          // it chooses what the row does not offer
	fallbacks
)

// roundingSlack is how far from 1 probabilities may sum, when written with few digits.
const roundingSlack = 0.02

// target plays one of the user's own policies.
func (d *Design) target(r *Row, policy int) (Play, error) {
	probabilities, err := r.targeted(d.Policies[policy], d.Survey.offers)
	if probabilities == nil {
		p := r.AsLogged()
		p.Fallback = Silent
		return p, err
	}
	p := d.mixed(r, policy, probabilities)
	if missing := 1 - floats.Sum(probabilities); missing > 1e-9 {
		p.add(missing, r.AsLogged())
		p.Fallback = NotOffered
	}
	return p, nil
}

// targeted returns a target's probabilities for the offer, or nil if it chooses
// nothing. The cell NAME holds its action, or the cells NAME:ACTION its probabilities.
func (r *Row) targeted(policy Policy, known func(action string) bool) ([]float64, error) {
	name := strings.TrimPrefix(policy.Name, "target:")
	probabilities := make([]float64, len(r.Offer.Actions))
	total, choice := 0.0, ""
	give := func(action string, probability float64) error {
		total += probability
		if i := r.Offer.find(action); i >= 0 {
			probabilities[i] += probability
		} else if probability > 0 && !known(action) {
			return fmt.Errorf("--target %s chooses %.60q, which the log never offers, so what it earns cannot be told", name, action)
		}
		return nil
	}
	given := false
	for _, cell := range r.Aside {
		action, isProbability := strings.CutPrefix(cell.Name, name+":")
		if cell.Name == name {
			choice = cell.Text
		}
		if !isProbability || cell.Text == "" {
			continue
		}
		probability, ok := cell.Number()
		given = true
		if !ok || !(probability >= 0 && probability <= 1) {
			return nil, fmt.Errorf("%.60q is %.60q: it must be a probability, from 0 to 1", cell.Name, cell.Text)
		}
		if err := give(action, probability); err != nil {
			return nil, err
		}
	}
	switch {
	case given && math.Abs(total-1) > roundingSlack:
		return nil, fmt.Errorf("the probabilities of --target %s sum to %.4g, and not to 1", name, total)
	case !given && choice == "":
		return nil, nil
	case !given:
		if err := give(choice, 1); err != nil {
			return nil, err
		}
	}
	floats.Scale(1/total, probabilities)
	return probabilities, nil
}

// find returns the position of the action on offer that has a name, or -1. Data
// frames write the code 2 as 2.0, and a header may be in another letter case.
func (o *Offer) find(name string) int {
	for _, matches := range []func(string) bool{
		func(id string) bool { return id == name },
		func(id string) bool { return sameName(id, name) },
	} {
		if i := slices.IndexFunc(o.known, func(a *Action) bool { return a != nil && matches(a.Name) }); i >= 0 {
			return i
		}
	}
	return -1
}

func sameName(a, b string) bool { return strings.EqualFold(parse.Code(a), parse.Code(b)) }
