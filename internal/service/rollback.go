package service

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ballast-bandits/ballast/internal/service/store"
)

// Point is a moment in a bandit's history: a time if that is set, and
// otherwise an entry of its log. In JSON it is a string or a number.
type Point struct {
	Sequence int64
	Time     time.Time
}

// UnmarshalJSON reads a sequence, or a time or date in quotes.
func (p *Point) UnmarshalJSON(data []byte) (err error) {
	var text string
	if json.Unmarshal(data, &text) == nil {
		p.Time, err = ParseTime(text)
	} else {
		err = json.Unmarshal(data, &p.Sequence)
	}
	if err != nil || p.Sequence < 0 || data[0] == '"' && p.Time.IsZero() {
		return fmt.Errorf(`to is %.100s: give a sequence of the log as a number, or a time such as "2030-01-31T12:00:00Z"`, data)
	}
	return nil
}

// ParseTime reads a time in RFC 3339, or a date in UTC.
func ParseTime(text string) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	return time.Time{}, errors.New("write a time like 2030-01-31T12:00:00Z, or a date like 2030-01-31")
}

// rollback is the body of its entry.
type rollback struct {
	To   int64 `json:"to"`
	Time int64 `json:"time,omitempty"` // that was asked for, if it was a time
	lineage
}

// Rollback makes a bandit's model what it was at a point, and returns that
// point's sequence. The settings stay as they are. This replica rebuilds the
// model and logs it as it would an upload, so the others only have to load it.
func (s *Service) Rollback(ctx context.Context, name string, to Point) (sequence int64, err error) {
	select {
	case s.rebuilding <- struct{}{}:
		defer func() { <-s.rebuilding }()
	case <-ctx.Done():
		return 0, Refuse(Overloaded, "another rollback or an erasure is in progress")
	}
	err = errOvertaken
	for errors.Is(err, errOvertaken) {
		sequence, err = s.rollBack(ctx, name, to)
	}
	return sequence, err
}

func (s *Service) rollBack(ctx context.Context, name string, to Point) (sequence int64, err error) {
	b, row, err := s.refresh(ctx, name)
	if err != nil {
		return 0, err
	}
	if row.Sifts.Asked != row.Sifts.Done {
		return 0, cmp.Or(s.siftAlone(ctx, b), errOvertaken)
	}
	if sequence, err = s.sequenceOf(ctx, row, to); err != nil {
		return 0, err
	}
	err = s.withCopy(ctx, b.bytes.Load(), func() error {
		then, err := s.rebuild(ctx, b, sequence)
		if err != nil {
			return err
		}
		digested, err := (&follower{Service: s, bandit: b}).digestAt(ctx, sequence)
		if err != nil {
			return err
		}
		entry := rollback{To: sequence, lineage: then.lineage}
		if !to.Time.IsZero() {
			entry.Time = to.Time.UnixMicro()
		}
		body, err := json.Marshal(entry)
		if err != nil {
			return err
		}
		return s.change(ctx, b, func(l *ledger) error {
			if l.mustBeSifted(row.Sifts.Done) != nil {
				return errOvertaken
			}
			if err := l.mustHold(then.sequence, then.Link); err != nil {
				return err
			}
			err := l.tx.AppendRollback(l.row, l.now, sequence, body, then.policy.Save)
			if digested != nil {
				l.tx.AddDigest(l.row, digested)
			}
			return err
		})
	})
	if errors.Is(err, errBehind) {
		return 0, s.beyondReach(ctx, name)
	}
	if errors.Is(err, errStale) {
		return 0, Refuse(Conflict, "the bandit was deleted or its log was restored meanwhile: look at it again")
	}
	return sequence, err
}

func (s *Service) sequenceOf(ctx context.Context, row *store.Bandit, p Point) (int64, error) {
	switch at := p.Time.UnixMicro(); {
	case p.Time.IsZero() && (p.Sequence < 0 || p.Sequence > row.Head):
		return 0, Refuse(Invalid, "to is %d, and the log ends at %d", p.Sequence, row.Head)
	case p.Time.IsZero():
		return p.Sequence, nil
	case at > max(s.now(), row.HeadTime):
		return 0, Refuse(Invalid, "to is %s, which is in the future: check its time zone", p.Time.Format(time.RFC3339))
	case at < row.Created:
		return 0, Refuse(Invalid, "to is before the bandit was created, at %s: give 0 for an untrained model", store.Time(row.Created).Format(time.RFC3339Nano))
	case at >= row.HeadTime:
		return row.Head, nil
	default:
		sequence, err := s.store.LastBefore(ctx, row, at+1)
		if err == nil && sequence == row.Pruned { // which may itself be later than the time
			return 0, s.beyondReach(ctx, row.Name)
		}
		return sequence, err
	}
}

// rebuild folds from the nearest sound snapshot up to an entry.
func (s *Service) rebuild(ctx context.Context, b *bandit, sequence int64) (*fold, error) {
	r, err := s.restore(ctx, b, sequence)
	if err != nil {
		return nil, err
	}
	lostBefore, skipped := r.fold.Lost, error(nil)
	for err == nil && r.fold.sequence < sequence {
		err = s.eachStep(ctx, b.id, r.fold.sequence, sequence, func(e *step) error {
			if err := r.fold.take(e); err != nil && e.Kind != store.OutcomeEntry {
				skipped = fmt.Errorf("entry %d: %w", e.Sequence, err)
			}
			return ctx.Err()
		})
	}
	if err == nil && skipped != nil && r.fold.Lost > lostBefore {
		return nil, Refuse(Conflict, "the model of that time cannot be rebuilt, because of %v: choose another point, or upload a model", skipped)
	}
	return r.fold, err
}

func (s *Service) beyondReach(ctx context.Context, name string) error {
	earliest, err := s.Earliest(ctx, name)
	if err != nil {
		return err
	}
	return Refuse(Conflict, "retention has removed the entries that lead to that point: the earliest that is left is sequence %d, at %s",
		earliest.Sequence, earliest.Time.Format(time.RFC3339Nano))
}

// Earliest returns the first point to which retention still allows a rollback,
// with both its sequence and its time.
func (s *Service) Earliest(ctx context.Context, name string) (Point, error) {
	_, row, err := s.refresh(ctx, name)
	if err != nil {
		return Point{}, err
	}
	if row.Pruned == 0 {
		return Point{0, store.Time(row.Created)}, nil
	}
	sequences, err := s.store.Snapshots(ctx, row.ID)
	if err != nil {
		return Point{}, err
	}
	sequence := row.Head
	if i, _ := slices.BinarySearch(sequences, row.Pruned); i < len(sequences) {
		sequence = sequences[i]
	}
	logged, err := s.store.EntryTime(ctx, row.ID, max(sequence, row.Pruned+1))
	if errors.Is(err, store.ErrNotFound) {
		logged, err = row.HeadTime, nil
	}
	return Point{sequence, store.Time(logged)}, err
}
