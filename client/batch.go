package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// Addressed is a reward of a batch, with either its decision's ID or its unit.
type Addressed struct {
	Decision string `json:"decision,omitempty"`
	Unit     string `json:"unit,omitempty"`
	Reward
}

// Receipts says what became of a batch of rewards.
type Receipts struct {
	Accepted, Duplicate, Late, Ignored, Skipped int
	// Unknown has the positions in the batch of those that found no decision.
	Unknown []int
	// Refused has, by position, why each of the rest was not stored.
	Refused map[int]*Problem
}

type receiptsJSON struct {
	Accepted, Duplicate, Late, Ignored int
	UnknownLines                       []int `json:"unknown_lines"`
	Refusals                           []struct {
		Line   int
		Code   Code
		Detail string
	}
}

// Rewards reports a batch of up to 250,000 rewards, in order. Give each an ID,
// and the batch is safe to send again.
func (c *Client) Rewards(ctx context.Context, batch []Addressed) (Receipts, error) {
	var body bytes.Buffer
	var sent []int // the position of each line
	encoder := json.NewEncoder(&body)
	for i, a := range batch {
		if err := cmp.Or(a.prepare(), checkText("id", a.Decision), checkText("unit", a.Unit)); err != nil {
			return Receipts{}, fmt.Errorf("reward %d: %w", i, err)
		}
		if strings.HasPrefix(a.Decision, fallbackMark) {
			continue
		}
		if err := encoder.Encode(a); err != nil {
			return Receipts{}, fmt.Errorf("reward %d: %w", i, err)
		}
		sent = append(sent, i)
	}
	receipts := Receipts{Skipped: len(batch) - len(sent)}
	if len(sent) == 0 {
		return receipts, nil
	}
	answer, err := ask(ctx, c, c.batch("/rewards", &body), func(r receiptsJSON) bool { return r.answers(len(sent)) })
	if err != nil {
		return Receipts{}, err
	}
	receipts.Accepted, receipts.Duplicate, receipts.Late, receipts.Ignored = answer.Accepted, answer.Duplicate, answer.Late, answer.Ignored
	for _, line := range answer.UnknownLines {
		receipts.Unknown = append(receipts.Unknown, sent[line-1])
	}
	for _, r := range answer.Refusals {
		if receipts.Refused == nil {
			receipts.Refused = map[int]*Problem{}
		}
		receipts.Refused[sent[r.Line-1]] = &Problem{Status: http.StatusOK, Code: r.Code, Detail: r.Detail}
	}
	return receipts, nil
}

func (r receiptsJSON) answers(lines int) bool {
	named := append([]int(nil), r.UnknownLines...)
	for _, refusal := range r.Refusals {
		named = append(named, refusal.Line)
	}
	for _, line := range named {
		if line < 1 || line > lines {
			return false
		}
	}
	return r.Accepted+r.Duplicate+r.Late+r.Ignored+len(named) == lines
}

// Imported says what became of a batch of outcomes.
type Imported struct {
	Accepted   int
	Duplicates int // whose ID had been stored before
	Skipped    int // marked frozen or undone
}

// Import teaches the bandit from up to 250,000 decisions that were made elsewhere.
// Each needs Actions, Chosen and Reward. One without an ID gets one for this call
// and its retries.
func (c *Client) Import(ctx context.Context, lines []Line) (Imported, error) {
	if len(lines) == 0 {
		return Imported{}, nil
	}
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	for i, line := range lines {
		var err error
		if line.ID, err = ownOrNewID(line.ID); err == nil {
			err = cmp.Or(checkText("unit", line.Unit), flattenLine(&line))
		}
		if err == nil {
			err = encoder.Encode(line)
		}
		if err != nil {
			return Imported{}, fmt.Errorf("outcome %d: %w", i, err)
		}
	}
	return ask(ctx, c, c.batch("/outcomes", &body), func(i Imported) bool { return i.Accepted+i.Duplicates+i.Skipped == len(lines) })
}

// flattenLine gives a line the features that Decide would send.
func flattenLine(line *Line) error {
	request := Request{Context: line.Context, Actions: line.Actions, Range: line.Range}
	body, err := request.body()
	line.Context, line.Actions = body.Context, body.Actions
	return err
}

func (c *Client) batch(path string, lines *bytes.Buffer) call {
	return call{method: http.MethodPost, url: c.bandit + path, body: lines.Bytes(), header: http.Header{"Content-Type": {"application/x-ndjson"}}, long: true}
}
