package service

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
)

const (
	day     = 24 * time.Hour
	maxDays = 36500
)

// DefaultReward is a number in JSON, or "drop".
type DefaultReward struct {
	Value float64
	Drop  bool
}

const dropJSON = `"drop"`

// MarshalJSON writes the number, or "drop".
func (d DefaultReward) MarshalJSON() ([]byte, error) {
	if d.Drop {
		return []byte(dropJSON), nil
	}
	return json.Marshal(d.Value)
}

// UnmarshalJSON reads a number, or "drop".
func (d *DefaultReward) UnmarshalJSON(data []byte) error {
	*d = DefaultReward{Drop: string(data) == dropJSON}
	if !d.Drop && json.Unmarshal(data, &d.Value) != nil {
		return fmt.Errorf(`default_reward is %.100s: give a number, or "drop"`, data)
	}
	return nil
}

// Duration is text such as "90s", "1h30m" or "7d".
type Duration time.Duration

// MarshalText writes whole days as such, and leaves out units that are zero.
func (d Duration) MarshalText() ([]byte, error) {
	switch length := time.Duration(d); {
	case length%day == 0:
		return fmt.Appendf(nil, "%dd", length/day), nil
	case length%time.Hour == 0:
		return fmt.Appendf(nil, "%dh", length/time.Hour), nil
	case length%time.Minute == 0:
		return []byte(strings.TrimSuffix(length.String(), "0s")), nil
	default:
		return []byte(length.String()), nil
	}
}

// UnmarshalText reads a number of days, or what time.ParseDuration does.
func (d *Duration) UnmarshalText(text []byte) error {
	length, err := time.ParseDuration(string(text))
	if number, ok := strings.CutSuffix(string(text), "d"); ok {
		var days float64
		if days, err = strconv.ParseFloat(number, 64); days > 0 && days <= maxDays {
			length = time.Duration(days * float64(day))
		}
	}
	if err != nil || length < time.Millisecond || length > maxDays*day {
		return fmt.Errorf(`%.100q is not a duration from 1ms to %dd: write it like "30s", "10m", "1h30m" or "7d"`, text, maxDays)
	}
	*d = Duration(length)
	return nil
}
