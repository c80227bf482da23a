package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// ErrUnavailable means that no attempt got a usable answer before the attempts
// or the context's deadline ran out. The call may or may not have been stored.
// The error also wraps the last failure, which may be a [*Problem].
var ErrUnavailable = errors.New("the decision service is unavailable")

// Problem is an error that the service, or a proxy before it, answered with.
type Problem struct {
	Status     int           // of HTTP
	Code       Code          // empty if the answer was not the service's
	Detail     string        // for people
	RetryAfter time.Duration // the wait that was asked for, if any
}

// Code is the reason for a [Problem], in a word that will not change.
type Code string

// The codes that a caller is likely to act on. There are others.
const (
	InvalidRequest  Code = "invalid_request"
	Unauthorized    Code = "unauthorized"
	Forbidden       Code = "forbidden"
	UnknownBandit   Code = "unknown_bandit"
	UnknownDecision Code = "unknown_decision"
	Conflict        Code = "conflict"
	BanditExists    Code = "bandit_exists"
	LogPruned       Code = "log_pruned"
)

func (p *Problem) Error() string {
	if p.Code == "" {
		return fmt.Sprintf("HTTP %d: %s", p.Status, p.Detail)
	}
	return fmt.Sprintf("HTTP %d %s: %s", p.Status, p.Code, p.Detail)
}

// isRefusal reports whether the same request would get the same answer.
func (p *Problem) isRefusal() bool {
	return p.Status < http.StatusInternalServerError && p.Status != http.StatusTooManyRequests && p.Status != http.StatusRequestTimeout
}

func problemOf(response *http.Response, body []byte) *Problem {
	var document struct {
		Code   Code   `json:"code"`
		Detail string `json:"detail"`
	}
	if json.Unmarshal(body, &document) != nil || document.Code == "" || document.Detail == "" {
		document.Code, document.Detail = "", notOurs(body).Error()
	}
	return &Problem{response.StatusCode, document.Code, document.Detail, retryAfter(response.Header.Get("Retry-After"))}
}

func notOurs(body []byte) error { return fmt.Errorf("the answer is not Ballast's: %.200q", body) }

// retryAfter reads a number of seconds, or a date.
func retryAfter(header string) time.Duration {
	if date, err := http.ParseTime(header); err == nil {
		return max(0, time.Until(date))
	}
	seconds, _ := strconv.ParseUint(header, 10, 32) // 0 if there is none, and the largest if too large
	return time.Duration(seconds) * time.Second
}
