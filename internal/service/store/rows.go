package store

import "time"

// Time returns a stored time.
func Time(microseconds int64) time.Time { return time.UnixMicro(microseconds).UTC() }

// Bandit is one bandit's row. Every time in this package is in microseconds
// since 1970.
type Bandit struct {
	ID        int64  // never reused
	Name      string // empty once deleted
	Created   int64
	Settings  []byte
	Revision  int64 // the last change of settings, upload or rollback
	Rollbacks Rollbacks
	Declared  string // the keys of the settings that the last PUT gave, with spaces between
	Progress
}

// Progress is the part of a bandit's row that most writes change.
type Progress struct {
	Head     int64 // the last entry
	HeadTime int64
	Link     Link  // of the last entry
	MaxBytes int64 // the last bound on the model's memory that was logged, or 0
	Snapshot int64 // the entry of the newest snapshot that has been read back
	Pruned   int64 // the last entry that retention has removed
	Ahead    int64 // the most by which a decision's time has been after its entry's
	// The last of the removed entries that logged a decision, and that logged or changed one.
	PrunedOutcome, PrunedChange int64
	Sifts                       Sifts
	// RecentRewards has a letter for what became of each of the latest rewards.
	RecentRewards string
	// Pacing is JSON that says what has been given under the bandit's limits.
	Pacing string
	Counts
}

// Sifts says how far the stored models have been rid of the events that erasure
// and retention have removed from the log.
type Sifts struct {
	// Asked rises with each removal that calls for a sift, and each model that is
	// rewritten. Done is what it was when the last sift ended.
	Asked, Done int64
	Through     int64 // Pruned as of that sift
	Time        int64 // when it ended
}

// Counts cover a bandit's whole life: pruning does not lower them.
type Counts struct {
	Decisions     int64
	Rewards       int64 // accepted ones
	Pending       int64
	Late          int64
	Unknown       int64
	Defaulted     int64
	Dropped       int64
	Unseen        int64 // features that a warm-started model had not met
	Corrections   int64 // late rewards that were learned
	Ignored       int64 // further rewards, where only the first counts
	NoBaseline    int64 // decisions that could have no holdout
	NoBaselineRun int64 // the latest of those, in a row
	UnitRewards   int64 // rewards with an id that were sent by unit

	// The time of the last of each, or 0.
	LastDecision, LastReward, LastLate, LastUnknown, LastIgnored, LastNoBaseline int64
}

const progressColumns = `head, head_time, link, max_bytes, snapshot, pruned, ahead, recent_rewards, pacing,
	decisions, rewards, pending, late, unmatched, defaulted, dropped, unseen, corrections, ignored, no_baseline, no_baseline_run,
	last_decision, last_reward, last_late, last_unknown, last_ignored, last_no_baseline,
	pruned_outcome, pruned_change, unit_rewards, sifts_asked, sifts_done, sifted_through, sifted_time`

func (p *Progress) fields() []any {
	return []any{
		&p.Head, &p.HeadTime, (*int64)(&p.Link), &p.MaxBytes, &p.Snapshot, &p.Pruned, &p.Ahead, (*text)(&p.RecentRewards), (*text)(&p.Pacing),
		&p.Decisions, &p.Rewards, &p.Pending, &p.Late, &p.Unknown, &p.Defaulted, &p.Dropped, &p.Unseen,
		&p.Corrections, &p.Ignored, &p.NoBaseline, &p.NoBaselineRun,
		&p.LastDecision, &p.LastReward, &p.LastLate, &p.LastUnknown, &p.LastIgnored, &p.LastNoBaseline,
		&p.PrunedOutcome, &p.PrunedChange, &p.UnitRewards, &p.Sifts.Asked, &p.Sifts.Done, &p.Sifts.Through, &p.Sifts.Time,
	}
}

const banditColumns = `id, coalesce(name, ''), created, settings, revision, rollbacks, declared, ` + progressColumns

func (b *Bandit) fields() []any {
	return append([]any{&b.ID, &b.Name, &b.Created, &b.Settings, &b.Revision, &b.Rollbacks, (*text)(&b.Declared)}, b.Progress.fields()...)
}

// The states of a decision. It leaves Pending once, as it enters the log.
const (
	Pending   = "pending"
	Rewarded  = "rewarded"
	Defaulted = "defaulted"
	Dropped   = "dropped"
)

// The bits of Join.Flags. Their values are stored.
const (
	SumRewards     int64 = 1 << iota // rewards add up; otherwise the first one counts
	FinishOnReward                   // the first reward finishes the decision
	Deferred                         // not activated yet
	Frozen                           // logged, but not to be learned
	Imported                         // decided elsewhere
	HeldOut                          // drawn into the holdout
	ByUnit                           // that draw was its unit's
	StoredOffer                      // the request listed no actions
	Corrected                        // some of its rewards are corrections
)

// Total is what a decision has earned.
type Total struct {
	Reward   *float64 // nil if it has none
	Variance *float64
	Metrics  Metrics
	Slate    []byte // the slots of a slate, with each one's part; otherwise nil
}

// Join is the part of a decision that waits for rewards, with the settings
// under which it was made.
type Join struct {
	ID            string
	Unit          string
	Form          Form
	Deadline      int64
	Status        string
	Total                  // so far, or once it is finished, as it was logged
	DefaultReward *float64 // nil to drop
	Flags         int64
	Sequence      int64 // its entry, once finished; see [Tx.Place]
	Time          int64 // of deciding
	Erased        int64 // the entry that erased its unit and features, or 0
	Size          int   // the bytes of its context and actions, as read
}

// Form is what a decision chooses. Before schema 3 it was not stored, and is 0.
type Form int64

// The forms. Their values are stored.
const (
	ListForm  Form = iota + 1 // one of a list of actions
	SlateForm                 // one for each of several slots
	RangeForm                 // an amount
)

// Is reports whether a flag is set.
func (j *Join) Is(flag int64) bool { return j.Flags&flag != 0 }

// decisionSize reads neither value, in either database.
const decisionSize = `coalesce(length(d.context), 0) + length(d.actions)`

const joinColumns = `d.id, d.deadline, d.status, d.reward, d.variance, d.default_reward, d.flags, d.sequence, d.slate, d.time,
	d.unit, d.form, d.metrics, d.erased, ` + decisionSize

func (j *Join) fields() []any {
	return []any{
		(*text)(&j.ID), &j.Deadline, &j.Status, &j.Reward, &j.Variance, &j.DefaultReward, &j.Flags, &j.Sequence, &j.Slate, &j.Time,
		(*text)(&j.Unit), (*int64)(&j.Form), &j.Metrics, &j.Erased, &j.Size,
	}
}

// Decision is a stored decision. Only its Join ever changes.
type Decision struct {
	Join
	ModelVersion  int64
	Chosen        int
	Probability   float64 // 0 if an imported decision gave none
	Weight        float64
	Holdout       float64 // the chance that it had of being held out, which its probabilities include
	Baseline      int     // the position of the action that the holdout gets, if there is one
	Probabilities []float64
	Context       []byte // JSON, as the caller wrote it
	Actions       []byte // likewise
}

const decisionColumns = joinColumns +
	`, d.model_version, d.chosen, d.probability, d.weight, d.holdout, d.baseline, d.probabilities, d.context, d.actions`

func (d *Decision) fields() []any {
	return append(d.Join.fields(), &d.ModelVersion, &d.Chosen, &d.Probability, &d.Weight, &d.Holdout, &d.Baseline,
		(*floats)(&d.Probabilities), &d.Context, &d.Actions)
}

// What became of a reward.
const (
	Accepted = "accepted"
	Ignored  = "duplicate" // only the first counts
	Late     = "late"
)

// The bits of Reward.Flags. Their values are stored.
const (
	ByDecision         int64 = 1 << iota // it has a unit, but was not sent by that
	WhileFrozen                          // it came late, to a bandit that was frozen
	ImportedCorrection                   // it was a correction in the log that it came from
	ImportedUndone                       // a rollback had undone it there
)

// RewardKey names a reward within a bandit.
type RewardKey struct {
	Decision string
	ID       string
}

// Reward is a reward as it arrived.
type Reward struct {
	RewardKey
	Time     int64 // when it happened, if that was given, and otherwise when it came
	Value    float64
	Variance *float64
	Status   string
	Sequence int64  // its entry, if its decision had finished
	Slot     *int   // nil for the whole decision
	Unit     string // of its decision, if it has an id
	Metrics  Metrics
	Flags    int64
}

// Is reports whether a flag is set.
func (r *Reward) Is(flag int64) bool { return r.Flags&flag != 0 }

const rewardColumns = `r.decision, r.id, r.time, r.value, r.variance, r.status, r.sequence, r.slot, r.unit, r.metrics, r.flags`

func (r *Reward) fields() []any {
	return []any{
		(*text)(&r.Decision), (*text)(&r.ID), &r.Time, &r.Value, &r.Variance, &r.Status, &r.Sequence, &r.Slot, (*text)(&r.Unit),
		&r.Metrics, &r.Flags,
	}
}

// The kinds of entry in a log.
const (
	OutcomeEntry    = "outcome"
	CorrectionEntry = "correction"
	UnlearnedEntry  = "unlearned" // a further reward, which is only added to the decision's line
	ErasureEntry    = "erasure"   // a decision has lost its unit and features
	SettingsEntry   = "settings"
	ModelEntry      = "model"
	RollbackEntry   = "rollback"
	MemoryEntry     = "memory"
)

// Entry is one step of a bandit's log. Sequences count from 1 with no gap and
// become visible in order, and times never go back.
type Entry struct {
	Sequence int64
	Time     int64
	Link     Link
	Kind     string
	Decision Decision // of an outcome, a later reward or an erasure
	Body     []byte   // the JSON of any but an outcome or an upload
}
