package dashboard

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/ballast-bandits/ballast/internal/report"
	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/digest"
)

type banditView struct {
	Status             service.Status
	Settings           string // as JSON
	Wiring             wiring
	Start              start
	Clock              clock
	Period             period
	Periods            []period
	Measure            string // "reward" or "cost"
	Slates, Continuous bool   // what the latest decision chose
	Admin              bool
	Newest             time.Time // of the finished decisions, or zero
	Undone             int       // the decisions that the figures leave out
	Headline           *headline
	Beliefs            beliefs
	Limits             []limitRow
	Changes            []change
	labels             labels

	Found   digest.Findings
	Lifts   []lift
	Metrics []metricMean
	Actions actionTable
	Tail    tailFacts
	Largest []largeReward

	MeanChart, ShareChart, TailChart *report.Figure // nil if there is nothing to draw
}

// Label is the short form of an action's id.
func (v banditView) Label(id string) string { return v.labels.of(id) }

// Window is how long a decision waits for rewards.
func (v banditView) Window() string { return roughly(time.Duration(v.Status.RewardWindow)) }

func (d Dashboard) bandit(ctx context.Context, r request) ([]byte, error) {
	o, err := d.overview(ctx, r.bandit, r.period.span)
	if err != nil {
		return nil, err
	}
	status := &o.Status
	settings, err := json.MarshalIndent(status.Settings, "", "  ")
	if err != nil {
		return nil, err
	}
	guarded := guards(status, o.holdout)
	v := banditView{
		Status: *status, Settings: string(settings), Wiring: checkWiring(status, o.flow, guarded, r.clock),
		Start: d.nextSteps(r, status), Clock: r.clock, Period: r.period, Periods: periods,
		Admin: r.admin, Newest: o.flow.Newest, Undone: o.undone, Headline: newHeadline(o.holdout, status, guarded),
		Measure: "reward", Found: o.period.Findings(status.Minimize, slices.Collect(maps.Keys(status.Limits))...), Tail: describeTail(o.period.Tail),
		Limits: limitRows(status, r.clock), Slates: o.period.Form == digest.Slate, Continuous: o.period.Form == digest.Continuous,
	}
	v.labels, v.Changes = newLabels(v.Found.Actions), changesSince(o.changes, v.Found.From, r.clock)
	if status.Minimize {
		v.Measure = "cost"
	}
	if v.Beliefs, err = d.beliefs(ctx, &o); err != nil {
		return nil, err
	}
	if v.Found.Decisions > 0 {
		v.Lifts, v.Actions, v.Metrics = v.lifts(v.Beliefs.guesses), tabulate(&v.Found, v.Continuous), metricMeans(v.Found.Metrics)
		if err := v.draw(o.period, r); err != nil {
			return nil, err
		}
		if v.Largest, err = d.largest(ctx, status, v.Found.Largest); err != nil {
			return nil, err
		}
	}
	return render("bandit.html", v)
}
