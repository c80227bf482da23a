package service

import (
	"encoding/json"
	"fmt"

	"github.com/ballast-bandits/ballast/internal/core/duration"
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
type Duration = duration.Duration
