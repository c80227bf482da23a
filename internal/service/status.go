package service

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/ballast-bandits/ballast/internal/service/store"
)

// Status is a bandit's settings, and counts over its whole life.
type Status struct {
	Name string `json:"name"`
	Settings
	Created        time.Time `json:"created"`
	Decisions      int64     `json:"decisions" doc:"Decisions made here, and imported outcomes."`
	Rewards        int64     `json:"rewards" doc:"Rewards that were accepted."`
	Learned        int64     `json:"learned"`
	Pending        int64     `json:"pending" doc:"Decisions that wait for their window to close."`
	Late           int64     `json:"late" doc:"Rewards that came after the window, and were only logged."`
	Corrections    int64     `json:"corrections" doc:"Late rewards that were learned. They are among the accepted."`
	Ignored        int64     `json:"ignored" doc:"Further rewards for a decision where only the first counts. Retries are not among them."`
	NoBaseline     int64     `json:"no_baseline" doc:"Decisions that had no holdout, since the baseline was not on offer."`
	Undone         int64     `json:"undone" doc:"Outcomes that rollbacks have taken out of the model."`
	Lost           int64     `json:"lost" doc:"Entries that the model lacks, since a stored model was damaged. An upload clears it."`
	Unknown        int64     `json:"unknown" doc:"Rewards that named no known decision."`
	Defaulted      int64     `json:"defaulted" doc:"Decisions that got the default reward."`
	Dropped        int64     `json:"dropped" doc:"Decisions that finished with no reward."`
	Rejected       int64     `json:"rejected" doc:"Outcomes that the policy would not learn."`
	UnseenFeatures int64     `json:"unseen_features" doc:"Features in requests that a warm-started model had not met."`
	LastReward     time.Time `json:"last_reward,omitzero" doc:"When the last accepted reward came."`
	LastLate       time.Time `json:"last_late,omitzero" doc:"When the last late reward came."`
	LastUnknown    time.Time `json:"last_unknown,omitzero" doc:"When the last reward came that named no known decision."`
	LastIgnored    time.Time `json:"last_ignored,omitzero"`
	LastNoBaseline time.Time `json:"last_no_baseline,omitzero"`
	LastDecision   time.Time `json:"last_decision,omitzero"`
	ModelVersion   int64     `json:"model_version"`
	Oldest         int64     `json:"log_oldest" doc:"The first entry that retention has left."`
	Head           int64     `json:"log_head" doc:"The last entry of the log."`
	Lag            int64     `json:"log_lag" doc:"Entries that this replica has yet to fold."`
	MaxBytes       int64     `json:"model_max_bytes,omitempty" doc:"The bound that a replica's memory has put on the model."`
	Panics         int64     `json:"panics,omitempty" doc:"Faults of the server's own that this replica has met in the bandit."`
	LastPanic      time.Time `json:"last_panic,omitzero"`

	Usage map[string]Usage `json:"usage,omitempty" doc:"For each action that has a limit."`

	// NoBaselineRun is how many of the latest decisions in a row lacked the baseline.
	NoBaselineRun int64 `json:"-"`
	// RecentRewards has a letter for each of the latest 200 rewards that were not
	// retries, oldest first: a accepted, l late, u unknown, x ignored.
	RecentRewards string `json:"-"`
}

// Status returns a bandit's settings and counts. It waits a little for the
// model to take in all that has been committed.
func (s *Service) Status(ctx context.Context, name string) (status Status, err error) {
	err = s.withRow(ctx, name, func(b *bandit, row *store.Bandit) error {
		model, err := b.await(ctx, row.Head, time.Now().Add(foldPatience))
		if err == nil {
			status, err = s.status(b, row, model)
		}
		return err
	})
	return status, err
}

// List returns the status of every bandit, in order of name, without waiting
// for any model.
func (s *Service) List(ctx context.Context) ([]Status, error) {
	asked := time.Now()
	rows, err := s.store.Bandits(ctx)
	if err != nil {
		return nil, err
	}
	all := []Status{}
	for _, row := range rows {
		if row.Name == "" {
			continue
		}
		// One whose settings cannot be read is left out. The survey has logged it.
		if b, err := s.track(&row.Bandit, asked); err == nil {
			if status, err := s.status(b, &row.Bandit, b.standing.Load()); err == nil {
				all = append(all, status)
			}
		}
	}
	slices.SortFunc(all, func(x, y Status) int { return cmp.Compare(x.Name, y.Name) })
	return all, nil
}

func (s *Service) status(b *bandit, row *store.Bandit, model *standing) (Status, error) {
	settings, err := readSettings(row.Settings)
	if err != nil {
		return Status{}, err
	}
	usage, err := usageOf(row.Pacing, settings, s.options.Now())
	if err != nil {
		return Status{}, err
	}
	return Status{
		Usage: usage,
		Name:  row.Name, Settings: *settings, Created: store.Time(row.Created),
		Decisions: row.Decisions, Rewards: row.Rewards, Pending: row.Pending, Defaulted: row.Defaulted, Dropped: row.Dropped,
		Late: row.Late, Corrections: row.Corrections, Ignored: row.Ignored, Unknown: row.Unknown,
		NoBaseline: row.NoBaseline, NoBaselineRun: row.NoBaselineRun, UnseenFeatures: row.Unseen, RecentRewards: row.RecentRewards,
		LastDecision: timeIfAny(row.LastDecision), LastNoBaseline: timeIfAny(row.LastNoBaseline),
		LastReward: timeIfAny(row.LastReward), LastLate: timeIfAny(row.LastLate),
		LastIgnored: timeIfAny(row.LastIgnored), LastUnknown: timeIfAny(row.LastUnknown),
		Learned: model.Learned, Rejected: model.Rejected, Undone: model.Undone, Lost: model.Lost, ModelVersion: model.Version,
		MaxBytes: row.MaxBytes, Panics: b.panics.count.Load(), LastPanic: timeIfAny(b.panics.last.Load()),
		Oldest: row.Pruned + 1, Head: row.Head, Lag: max(0, row.Head-model.sequence),
	}, nil
}

func timeIfAny(microseconds int64) time.Time {
	if microseconds == 0 {
		return time.Time{}
	}
	return store.Time(microseconds)
}
