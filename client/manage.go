package client

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"
)

// Settings are a bandit's settings as JSON, by the names in docs/reference/service.md:
//
//	client.Settings{"default_reward": 0, "reward_window": "30m"}
//
// A nil value stands for the default.
type Settings map[string]any

// Bandit is a bandit's state.
type Bandit struct {
	Name         string `json:"name"`
	Frozen       bool   `json:"frozen"`
	Decisions    int64  `json:"decisions"`
	Pending      int64  `json:"pending"`
	Rewards      int64  `json:"rewards"`
	Learned      int64  `json:"learned"`
	ModelVersion int64  `json:"model_version"`
	LogHead      int64  `json:"log_head"` // the last sequence of its log
	// All has every setting and count, as JSON.
	All map[string]any `json:"-"`
}

// UnmarshalJSON reads the service's answer.
func (b *Bandit) UnmarshalJSON(data []byte) error {
	type fields Bandit
	return errors.Join(json.Unmarshal(data, (*fields)(b)), json.Unmarshal(data, &b.All))
}

func (c *Client) askBandit(ctx context.Context, request call) (Bandit, error) {
	return ask(ctx, c, request, func(b Bandit) bool { return b.Name != "" })
}

func (c *Client) configure(ctx context.Context, method string, settings Settings, header http.Header) (Bandit, error) {
	body, err := json.Marshal(settings)
	if err != nil {
		return Bandit{}, err
	}
	return c.askBandit(ctx, call{method: method, url: c.bandit, body: body, header: header})
}

// Create makes the bandit. If there is one, it changes nothing and returns a
// [*Problem] with the code [BanditExists].
func (c *Client) Create(ctx context.Context, settings Settings) (Bandit, error) {
	return c.configure(ctx, http.MethodPut, settings, http.Header{"If-None-Match": {"*"}})
}

// Put makes the bandit, or declares its settings again. It undoes no [Client.Patch]
// of a setting that it leaves out.
func (c *Client) Put(ctx context.Context, settings Settings) (Bandit, error) {
	return c.configure(ctx, http.MethodPut, settings, nil)
}

// Patch changes only the settings that it is given.
func (c *Client) Patch(ctx context.Context, settings Settings) (Bandit, error) {
	return c.configure(ctx, http.MethodPatch, settings, nil)
}

// Bandit returns the bandit's settings and counts.
func (c *Client) Bandit(ctx context.Context) (Bandit, error) {
	return c.askBandit(ctx, call{method: http.MethodGet, url: c.bandit})
}

// Bandits returns all the service's bandits, in order of name.
func (c *Client) Bandits(ctx context.Context) ([]Bandit, error) {
	type list struct{ Bandits []Bandit }
	all, err := ask(ctx, c, call{method: http.MethodGet, url: c.bandits}, func(l list) bool { return l.Bandits != nil })
	return all.Bandits, err
}

// Delete removes the bandit with its log and model.
func (c *Client) Delete(ctx context.Context) error {
	return c.do(ctx, call{method: http.MethodDelete, url: c.bandit, long: true}, func(io.Reader) error { return nil })
}

// Download returns the live model's file, which [ballast.Load] reads.
func (c *Client) Download(ctx context.Context) (file []byte, err error) {
	err = c.do(ctx, call{method: http.MethodGet, url: c.bandit + "/model", long: true}, func(body io.Reader) (err error) {
		file, err = io.ReadAll(body)
		return err
	})
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Upload replaces the model with a saved one, from which learning goes on.
func (c *Client) Upload(ctx context.Context, file []byte) (Bandit, error) {
	header := http.Header{"Content-Type": {"application/octet-stream"}}
	return c.askBandit(ctx, call{method: http.MethodPut, url: c.bandit + "/model", body: file, header: header, long: true})
}

// Rollback makes the model what it was at a sequence of the log. 0 is the
// untrained model.
func (c *Client) Rollback(ctx context.Context, sequence int64) (Bandit, error) {
	return rollBack(ctx, c, sequence)
}

// RollbackToTime makes the model what it was at a time.
func (c *Client) RollbackToTime(ctx context.Context, to time.Time) (Bandit, error) {
	return rollBack(ctx, c, to)
}

func rollBack[T int64 | time.Time](ctx context.Context, c *Client, to T) (Bandit, error) {
	body, err := json.Marshal(map[string]T{"to": to})
	if err != nil {
		return Bandit{}, err
	}
	return c.askBandit(ctx, call{method: http.MethodPost, url: c.bandit + "/rollback", body: body, long: true})
}

// Erase removes a unit's id and features from all that the service stores. It
// returns how many decisions the last attempt found.
func (c *Client) Erase(ctx context.Context, unit string) (decisions int, err error) {
	if unit == "" {
		return 0, errNoUnit
	}
	type answer struct{ Erased *int }
	erased, err := ask(ctx, c, call{method: http.MethodDelete, url: c.units + "/" + segment(unit), long: true}, func(a answer) bool { return a.Erased != nil })
	if err != nil {
		return 0, err
	}
	return *erased.Erased, nil
}
