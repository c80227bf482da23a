package dashboard

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/ballast-bandits/ballast/internal/service"
)

// start is what the curl lines for a newcomer need.
type start struct {
	Base, Name string
	Keys       Keys
	Create     bool
	Visit      int64 // numbers the decision's id
	settings   service.Settings
}

// nextSteps gives an id that stays while its decision is pending, and is a new
// one once that has finished.
func (d Dashboard) nextSteps(r request, s *service.Status) start {
	return start{Base: r.base, Name: s.Name, Keys: d.Keys, Visit: s.Decisions - s.Pending + 1, settings: s.Settings}
}

// Admin is curl's flag for the admin key, if there are keys.
func (s start) Admin() string {
	if !s.Keys.Any {
		return ""
	}
	return ` -H "Authorization: Bearer $BALLAST_ADMIN_KEY"`
}

// Caller is curl's flag for a key that may decide and reward.
func (s start) Caller() string {
	if !s.Keys.API {
		return s.Admin()
	}
	return ` -H "Authorization: Bearer $BALLAST_API_KEY"`
}

// Request is the body of a decision, quoted for a shell. It leaves the offer to
// the stored actions, and otherwise includes the baseline.
func (s start) Request() string {
	offer := `, "actions": [{"id": "discount"}, {"id": "free-shipping"}]`
	if s.settings.Actions != nil {
		offer = ""
	} else if baseline := s.settings.Baseline; baseline != "" && baseline != "discount" {
		id, _ := json.Marshal(baseline) // as every string can be
		offer = fmt.Sprintf(`, "actions": [{"id": "discount"}, {"id": %s}]`, id)
	}
	body := fmt.Sprintf(`{"id": "visit-%d", "context": {"country": "DE"}%s}`, s.Visit, offer)
	return "'" + strings.ReplaceAll(body, "'", `'\''`) + "'"
}
