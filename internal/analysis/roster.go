package analysis

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/stats"
	"github.com/ballast-bandits/ballast/ope"
)

// pairedActions is how many of the most played actions are compared with each
// other row by row, and have the reward model checked.
const pairedActions = 8

// entry is a policy's row of the report, in the making.
type entry struct {
	name   string
	action *tally // of a fixed policy
	learns bool
	// competes says that it is a choice that a user might make: not logged or uniform.
	competes bool
	decide   func(*scene) (play, error)

	last       play // in the latest scene
	evaluation *ope.Evaluation
	check      *modelCheck // may be nil
}

// pair compares two entries with each other, and not with the baseline.
type pair struct {
	of, over   *entry
	evaluation *ope.Evaluation
}

// roster is the policies under evaluation.
type roster struct {
	entries          []*entry // in the order of the report
	logged, baseline *entry
	targets          []*target
	pairs            []pair
	plain            *ope.Evaluation // of the logged rewards' plain mean
	estimator        ope.Estimator
	// weightLimit is the largest importance weight that a doubly robust score
	// takes: no row may stand for more than a thirtieth of the log.
	weightLimit float64
}

// UnknownPolicyError says that Config.Against names none of the policies.
type UnknownPolicyError struct{ error }

func (d *dataset) newRoster(contenders []Contender, estimator ope.Estimator) (*roster, error) {
	if _, err := ope.New(estimator); err != nil {
		return nil, err
	}
	r := &roster{estimator: estimator, plain: newEvaluation(ope.IPS), weightLimit: max(float64(d.survey.rows)/stats.MinEffectiveRows, stats.MinEffectiveRows)}
	r.logged = &entry{name: Logged, decide: func(s *scene) (play, error) { return s.asLogged(), nil }}
	r.entries = []*entry{r.logged, {name: "uniform", decide: func(s *scene) (play, error) { return s.uniform(), nil }}}
	for i, action := range d.fixed {
		r.entries = append(r.entries, &entry{
			name: "always:" + action.name, action: action, competes: true,
			decide: func(s *scene) (play, error) { return s.always(i), nil },
		})
	}
	for _, name := range d.config.Targets {
		t := &target{name: name}
		r.targets, r.entries = append(r.targets, t), append(r.entries, &entry{
			name: "target:" + name, competes: true,
			decide: func(s *scene) (play, error) { return t.play(s, d.survey.offers) },
		})
	}
	for i, contender := range contenders {
		r.entries = append(r.entries, &entry{
			name: contender.Name, learns: !contender.Frozen, competes: true,
			decide: func(s *scene) (play, error) {
				probabilities, err := s.team.policies[i].Probabilities(s.Context, s.actions)
				if err != nil {
					return play{}, fmt.Errorf("%s: %w", contender.Name, err)
				}
				return s.mixed(probabilities), nil
			},
		})
	}
	r.prepare()
	return r, r.chooseBaseline(cmp.Or(d.config.Against, Logged))
}

func newEvaluation(estimator ope.Estimator) *ope.Evaluation {
	evaluation, _ := ope.New(estimator) // newRoster has checked the name
	return evaluation
}

func (r *roster) prepare() {
	var paired []*entry
	for _, e := range r.entries {
		if e.evaluation = newEvaluation(r.estimator); e == r.logged || e.action != nil && e.action.fixed >= pairedActions {
			continue
		}
		if e.check = new(modelCheck); e.competes {
			for _, other := range paired {
				r.pairs = append(r.pairs, pair{e, other, newEvaluation(r.estimator)})
			}
			paired = append(paired, e)
		}
	}
	if r.estimator == ope.DM { // the logged rewards need no model
		r.logged.evaluation = newEvaluation(ope.DR)
	}
}

// chooseBaseline also takes an action's or a target's name without its prefix.
func (r *roster) chooseBaseline(name string) error {
	for _, prefix := range []string{"", "always:", "target:"} {
		if i := slices.IndexFunc(r.entries, func(e *entry) bool { return e.name == prefix+name }); i >= 0 {
			r.baseline = r.entries[i]
			return nil
		}
	}
	names := make([]string, len(r.entries))
	for i, e := range r.entries {
		names[i] = e.name
	}
	return UnknownPolicyError{fmt.Errorf("--against is %q: it must be one of %s", name, quoteAll(names))}
}

// limit is the largest weight under the roster's estimator. Only the default
// tames them, so that the others stay as the textbooks have them.
func (r *roster) limit() float64 {
	if r.estimator == ope.CatoniDR {
		return r.weightLimit
	}
	return math.Inf(1)
}

// score adds a scene to every evaluation.
func (r *roster) score(s *scene) (err error) {
	for _, e := range r.entries {
		if e.last, err = e.decide(s); err != nil {
			return err
		}
	}
	base, limit := s.base(), r.limit()
	if err := r.plain.Add(s.asLogged().row(base, limit)); err != nil {
		return err
	}
	for _, e := range r.entries {
		if err := r.add(e.evaluation, base, e.last, r.baseline.last); err != nil {
			return fmt.Errorf("%s: %w", e.name, err)
		}
		if e.check != nil {
			e.check.add(s, e.last)
		}
	}
	for _, p := range r.pairs {
		_ = p.evaluation.AddAgainst(p.of.last.row(base, limit), p.over.last.row(base, limit)) // both were accepted above
	}
	return nil
}

// add adds a play to an evaluation, with what the baseline played.
func (r *roster) add(to *ope.Evaluation, base ope.Row, own, baseline play) error {
	if r.baseline == r.logged {
		return to.Add(own.row(base, r.limit()))
	}
	return to.AddAgainst(own.row(base, r.limit()), baseline.row(base, r.limit()))
}
