package service

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/service/store"
)

// fold is a model as of an entry of the log. It depends on nothing but the
// entries, so all replicas hold the same one.
type fold struct {
	policy    ballast.Policy
	sequence  int64
	fileBytes int64 // of the policy when it was last saved or loaded
	foldState
}

// foldState is stored beside a snapshot's model file.
type foldState struct {
	Version  int64      `json:"version"` // the last entry that changed the model
	Rejected int64      `json:"rejected"`
	Undone   int64      `json:"undone"` // outcomes that rollbacks have taken out of the model
	Link     store.Link `json:"link"`   // of the last entry
	lineage
}

// lineage says what is in a model. A rollback restores it with the model.
type lineage struct {
	Learned  int64 `json:"learned"`
	Warm     bool  `json:"warm"`     // whether the model descends from an upload
	Uploaded int64 `json:"uploaded"` // the entry of that upload
	Lost     int64 `json:"lost"`     // entries that damage has kept out of it
	tuning
}

// tuning is the part of the settings that a model holds. Zero is the policy's
// default.
type tuning struct {
	HalfLife       float64            `json:"half_life"`
	MinExploration float64            `json:"min_exploration"`
	MaxBytes       int64              `json:"max_bytes,omitempty"` // from the replicas' memory, not from the settings
	Costs          map[string]float64 `json:"costs,omitempty"`
}

// retune applies what differs between two tunings.
func retune(policy ballast.Policy, from, to tuning) error {
	if to.HalfLife != from.HalfLife {
		forgetful, ok := policy.(interface{ SetHalfLife(float64) error })
		if !ok {
			return errors.New("this policy does not take half_life")
		}
		if err := forgetful.SetHalfLife(to.HalfLife); err != nil {
			return err
		}
	}
	if policy, ok := policy.(bounded); ok && to.MaxBytes != from.MaxBytes {
		if err := policy.SetMaxBytes(to.MaxBytes); err != nil {
			return err
		}
	}
	if !maps.Equal(to.Costs, from.Costs) {
		if err := setCosts(policy, to.Costs); err != nil {
			return err
		}
	}
	// The service keeps the floor for every policy. One that can is told of
	// it, so that a downloaded model keeps it too.
	if floored, ok := policy.(interface{ SetMinExploration(float64) error }); ok && to.MinExploration != from.MinExploration {
		return floored.SetMinExploration(to.MinExploration)
	}
	return nil
}

// take folds in the next entry. An error says why that was skipped: every
// replica would stall on an entry that had to be taken in.
func (f *fold) take(e *step) error {
	f.sequence, f.Link = e.Sequence, e.Link
	if e.policy != nil {
		f.fileBytes = e.policyBytes
	}
	switch {
	case e.Kind == store.OutcomeEntry:
		if d := &e.Decision; d.Reward != nil && !d.Is(store.Frozen) {
			return f.learn(e, d.Total)
		}
		return nil
	case e.Kind == store.UnlearnedEntry, e.Kind == store.ErasureEntry:
		return nil
	case e.unreadable != nil:
		f.Lost++
		return e.unreadable
	case e.Kind == store.CorrectionEntry:
		return f.correct(e)
	case e.Kind == store.SettingsEntry:
		return f.configure(e.tuning)
	case e.Kind == store.MemoryEntry:
		to := f.tuning
		to.MaxBytes = e.tuning.MaxBytes
		return f.setTuning(to)
	case e.Kind == store.RollbackEntry:
		f.Undone += f.Learned - e.rollback.Learned
		return f.replace(e.policy, e.rollback.lineage)
	}
	// An upload keeps its own tuning where the bandit has none.
	return f.replace(e.policy, lineage{Learned: f.Learned, Warm: true, Uploaded: e.Sequence})
}

func (f *fold) learn(e *step, total store.Total) error {
	err := f.teach(func() error {
		if e.unreadable != nil {
			return e.unreadable
		}
		return f.tell(e, store.Total{}, total)
	})
	if err == nil {
		f.Learned++
	}
	return err
}

// tell takes the model from what it was told that a decision had earned, which
// is nothing at first, to what is now known. An erased one has nothing to teach.
func (f *fold) tell(e *step, told, known store.Total) error {
	d, tag := e.decoded, cmp.Or(e.correction.Sequence, e.Sequence)
	if d.Row.Erased != 0 {
		return nil
	}
	before, err := d.Outcomes(told)
	if err != nil {
		return err
	}
	after, err := d.Outcomes(known)
	for i := 0; i < len(after) && err == nil; i++ {
		switch {
		case after[i] == nil:
		case before[i] == nil:
			after[i].Tag = tag
			err = f.policy.Learn(*after[i])
		case before[i].Reward != after[i].Reward:
			before[i].Tag = tag
			err = f.revise(*before[i], after[i].Reward)
		}
	}
	return err
}

// reviser is a policy that can correct what it has learned.
type reviser interface {
	Revise(learned ballast.Outcome, reward float64) error
}

func (f *fold) correct(e *step) error {
	c := &e.correction
	if c.From == nil {
		return f.learn(e, c.after())
	}
	if c.Sequence <= f.Uploaded { // there is no telling whether that model holds the outcome
		return nil
	}
	return f.teach(func() error { return f.tell(e, c.before(&e.Decision), c.after()) })
}

func (f *fold) revise(learned ballast.Outcome, reward float64) error {
	policy, ok := f.policy.(reviser)
	if !ok {
		return errors.New("this policy cannot correct a reward")
	}
	return policy.Revise(learned, reward)
}

var errPolicyPanicked = errors.New("the policy panicked")

// teach changes the model, or counts a rejection.
func (f *fold) teach(change func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", errPolicyPanicked, cause)
		}
		if err != nil {
			f.Rejected++
		} else {
			f.Version = f.sequence
		}
	}()
	return change()
}

// configure takes the tuning of new settings.
func (f *fold) configure(to tuning) error {
	to.MaxBytes = f.MaxBytes
	return f.setTuning(to)
}

func (f *fold) setTuning(to tuning) error {
	if reflect.DeepEqual(to, f.tuning) {
		return nil
	}
	from := f.tuning
	f.tuning, f.Version = to, f.sequence
	return retune(f.policy, from, to)
}

// replace installs another model, and gives it the bandit's present tuning.
func (f *fold) replace(policy ballast.Policy, its lineage) error {
	present := f.tuning
	f.policy, f.lineage, f.Version = policy, its, f.sequence
	return f.setTuning(present)
}

func (f *fold) needsVariance() bool {
	policy, ok := f.policy.(interface{ NeedsVariance() bool })
	return ok && policy.NeedsVariance()
}

func (f *fold) bytes() int64 {
	if policy, ok := f.policy.(sized); ok {
		return policy.Bytes()
	}
	return f.fileBytes
}
