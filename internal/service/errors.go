package service

import (
	"errors"
	"fmt"
)

// Code says why a call was refused. The API promises these values.
type Code string

// The reasons for which the service refuses a call.
const (
	Invalid         Code = "invalid_request"
	UnknownBandit   Code = "unknown_bandit"
	UnknownDecision Code = "unknown_decision"
	Conflict        Code = "conflict"
	LimitReached    Code = "limit_reached"
	Exists          Code = "bandit_exists"
	Pruned          Code = "log_pruned"
	NoMemory        Code = "insufficient_memory"
	Overloaded      Code = "overloaded"
)

// Refusal is an error that is meant for the caller, and has changed nothing
// but perhaps a counter. Any other error from a [Service] means that the
// database failed or was too slow, and the call may or may not have happened.
type Refusal struct {
	Code    Code
	Message string
}

func (r *Refusal) Error() string { return r.Message }

// Refuse returns a *Refusal.
func Refuse(code Code, format string, args ...any) error {
	return &Refusal{code, fmt.Sprintf(format, args...)}
}

func invalid(err error) error { return &Refusal{Invalid, err.Error()} }

func unknownBandit(name string) error {
	return Refuse(UnknownBandit, "there is no bandit named %.100q: create it with PUT /v1/bandits/{name}", name)
}

func unknownDecision(id string) error {
	return Refuse(UnknownDecision, "there is no decision with id %.256q: it was never made, or retention has removed it", id)
}

func unknownUnit(unit string) error {
	return Refuse(UnknownDecision, "unit %.256q has no decision at that time: none had been made for it, or retention has removed it", unit)
}

var (
	// errStale means that another replica has changed or deleted the bandit.
	errStale  = errors.New("the bandit has changed")
	errClosed = errors.New("the service is shutting down")
)
