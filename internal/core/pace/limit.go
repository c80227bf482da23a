package pace

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/ballast-bandits/ballast/internal/core/duration"
	"github.com/ballast-bandits/ballast/internal/core/feature"
)

// MaxLimits is the most actions that can have a limit.
const MaxLimits = 1000

// Limit bounds how often an action is given: by a share or by a count. The
// zero Limit never gives it.
type Limit struct {
	// Share is the most that it may have of all decisions, from 0 to 1.
	Share float64
	// Count is the most times that it may be given in each period, or ever.
	Count int64
	// Per is the length of a period, or 0 for none. A day starts at midnight
	// UTC, and a week on Monday.
	Per time.Duration
}

// IsCount reports whether l is a count, which the caller must keep.
func (l Limit) IsCount() bool { return l.Share == 0 }

// Period returns the start, in Unix milliseconds, of the period that now is in.
// It is 0 if the count has no period.
func (l Limit) Period(now time.Time) int64 {
	if l.Per == 0 {
		return 0
	}
	return now.Truncate(l.Per).UnixMilli()
}

func (l Limit) check() error {
	switch {
	case !(l.Share >= 0 && l.Share <= 1):
		return fmt.Errorf("its share is %v: it must be from 0 to 1", l.Share)
	case l.Count < 0:
		return fmt.Errorf("its count is %d: it must not be negative", l.Count)
	case l.Share > 0 && (l.Count != 0 || l.Per != 0):
		return errors.New("a share goes with neither a count nor a period")
	case l.Per != 0 && (l.Per < time.Second || l.Per%time.Millisecond != 0):
		return fmt.Errorf("its period is %v: it must be at least a second, in whole milliseconds", l.Per)
	}
	return nil
}

type limitJSON struct {
	Share *float64          `json:"share,omitempty"`
	Count *int64            `json:"count,omitempty"`
	Per   duration.Duration `json:"per,omitempty"`
}

// MarshalJSON writes {"share": 0.2}, {"count": 1000} or {"count": 1000, "per": "1d"}.
func (l Limit) MarshalJSON() ([]byte, error) {
	if l.IsCount() {
		return json.Marshal(limitJSON{Count: &l.Count, Per: duration.Duration(l.Per)})
	}
	return json.Marshal(limitJSON{Share: &l.Share})
}

// UnmarshalJSON reads what MarshalJSON writes.
func (l *Limit) UnmarshalJSON(data []byte) error {
	const forms = `a limit is {"share": 0.2}, {"count": 1000} or {"count": 1000, "per": "1d"}`
	var read limitJSON
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&read); err != nil {
		return fmt.Errorf("%s: %w", forms, err)
	}
	switch {
	case read.Share != nil && read.Count == nil && read.Per == 0:
		*l = Limit{Share: *read.Share}
	case read.Share == nil && read.Count != nil:
		*l = Limit{Count: *read.Count, Per: time.Duration(read.Per)}
	default:
		return fmt.Errorf("%s, and not %.100s", forms, data)
	}
	return nil
}

// CheckLimits reports the first limit that makes no sense.
func CheckLimits(limits map[string]Limit) error {
	if len(limits) > MaxLimits {
		return fmt.Errorf("%d limits are more than the most, %d", len(limits), MaxLimits)
	}
	for _, id := range slices.Sorted(maps.Keys(limits)) {
		if id == "" {
			return errors.New("a limit needs the id of an action")
		}
		if err := limits[id].check(); err != nil {
			return fmt.Errorf("the limit of %.100q: %w", id, err)
		}
	}
	return nil
}

// CheckCosts reports the first cost that makes no sense.
func CheckCosts(costs map[string]float64) error {
	for _, id := range slices.Sorted(maps.Keys(costs)) {
		if id == "" {
			return errors.New("a cost needs the id of an action")
		}
		if cost := costs[id]; !(cost >= 0 && cost <= feature.MaxMagnitude) {
			return fmt.Errorf("the cost of %.100q is %v: it must be from 0 to %g", id, cost, feature.MaxMagnitude)
		}
	}
	return nil
}
