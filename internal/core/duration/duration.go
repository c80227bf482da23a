// Package duration reads and writes lengths of time as settings give them.
package duration

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

const (
	day     = 24 * time.Hour
	maxDays = 36500
)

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
		days, err = strconv.ParseFloat(number, 64)
		if days > 0 && days <= maxDays {
			length = time.Duration(days * float64(day))
		}
	}
	if err != nil || length < time.Millisecond || length > maxDays*day {
		return fmt.Errorf(`%.100q is not a duration from 1ms to %dd: write it like "30s", "10m", "1h30m" or "7d"`, text, maxDays)
	}
	*d = Duration(length)
	return nil
}
