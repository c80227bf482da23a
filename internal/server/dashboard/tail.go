package dashboard

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/maths/stats"
	"github.com/ballast-bandits/ballast/internal/report"
	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/digest"
)

// maxFeatureText is how many characters of a decision's features are shown.
const maxFeatureText = 2000

type tailFacts struct {
	Index             string
	TopShare, Largest float64
	Wild              bool // the variance may be infinite
}

func describeTail(t stats.Tail) tailFacts {
	index := report.Number(math.NaN())
	if t.Index < 1000 {
		index = fmt.Sprintf("%.1f", t.Index)
	}
	return tailFacts{index, float64(t.TopShare), float64(t.Largest), t.Index < 2}
}

// largeReward is one of the largest rewards, with its decision if that is stored.
type largeReward struct {
	Sequence int64
	Reward   float64
	Time     time.Time
	Pruned   bool

	Decision                        *service.Logged
	Action, Context, ActionFeatures string
	Slate                           string // the actions in its slots
}

func (d Dashboard) largest(ctx context.Context, status *service.Status, top []digest.Large) ([]largeReward, error) {
	rewards, sequences := make([]largeReward, len(top)), make([]int64, len(top))
	place := map[int64]*largeReward{}
	for i, l := range top {
		rewards[i] = largeReward{Sequence: l.Sequence, Reward: l.Reward, Time: time.UnixMicro(l.Time), Pruned: l.Sequence < status.Oldest}
		sequences[i], place[l.Sequence] = l.Sequence, &rewards[i]
	}
	decisions, err := d.Service.Sample(ctx, status.Name, sequences)
	for i := range decisions {
		place[decisions[i].Sequence].describe(&decisions[i])
	}
	return rewards, err
}

// Corrected reports whether the reward differs from what was first logged.
func (r largeReward) Corrected() bool {
	return r.Decision.Reward == nil || *r.Decision.Reward != r.Reward
}

func (r *largeReward) describe(d *service.Logged) {
	r.Decision, r.Context = d, featureText(d.Context)
	if d.Amount != nil {
		r.Action = strconv.FormatFloat(*d.Amount, 'g', -1, 64)
		return
	}
	r.Action, r.ActionFeatures = d.Actions[d.Chosen].ID, featureText(d.Actions[d.Chosen].Features)
	var slots []string
	for _, slot := range d.Slots {
		slots = append(slots, ends(d.Actions[slot.Index].ID))
	}
	r.Slate = shorten(strings.Join(slots, ", "), maxFeatureText)
}

func featureText(features ballast.Features) string {
	if len(features) == 0 {
		return ""
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", " ")   // which the page shows as places to break a line
	encoder.SetEscapeHTML(false) // the template does that
	_ = encoder.Encode(features) // they were read from JSON
	return shorten(strings.TrimSpace(text.String()), maxFeatureText)
}
