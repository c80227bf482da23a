package dashboard

import (
	"context"
	"encoding/json"
	"time"

	"github.com/ballast-bandits/ballast/internal/report"
	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/digest"
)

type banditView struct {
	Status         service.Status
	Settings       string // as JSON
	Wiring         wiring
	Start          start
	Clock          clock
	Period         period
	Periods        []period
	Measure        string // "reward" or "cost"
	Pages, Amounts bool   // what the latest decision chose
	Admin          bool
	Finished       int       // over the bandit's life
	Newest         time.Time // of those
	Headline       *headline
	Beliefs        beliefs
	Changes        []change
	labels         labels

	Found   digest.Findings
	Lifts   []lift
	Actions actionTable
	Tail    tailFacts
	Largest []largeReward

	MeanChart, ShareChart, TailChart *report.Figure // nil if there is nothing to draw
}

// Label is the short form of an action's id.
func (v banditView) Label(id string) string { return v.labels.of(id) }

// Window is how long a decision waits for rewards.
func (v banditView) Window() string { return roughly(time.Duration(v.Status.RewardWindow)) }

// Hasty reports whether decisions that got a reward finish before the others.
func (v banditView) Hasty() bool {
	s := &v.Status
	return s.Finish == service.FinishReward && !s.DefaultReward.Drop && s.Pending > 0
}

func (d Dashboard) bandit(ctx context.Context, r request) ([]byte, error) {
	overview, err := d.Service.Overview(ctx, r.bandit, r.period.span)
	if err != nil {
		return nil, err
	}
	status := &overview.Status
	settings, err := json.MarshalIndent(status.Settings, "", "  ")
	if err != nil {
		return nil, err
	}
	v := banditView{
		Status: *status, Settings: string(settings), Wiring: checkWiring(status, overview.Flow, r.clock),
		Start: d.nextSteps(r, status), Clock: r.clock, Period: r.period, Periods: periods,
		Admin: r.admin, Finished: overview.Flow.Finished, Newest: overview.Flow.Newest, Headline: newHeadline(overview.Holdout, status),
		Measure: "reward", Found: overview.Period.Findings(status.Minimize), Tail: describeTail(overview.Period.Tail),
	}
	v.Pages, v.Amounts = overview.Period.Form == digest.Page, overview.Period.Form == digest.Amount
	v.labels = newLabels(v.Found.Actions)
	if status.Minimize {
		v.Measure = "cost"
	}
	if v.Beliefs, err = d.beliefs(ctx, status); err != nil {
		return nil, err
	}
	if v.Found.Decisions > 0 {
		v.Lifts = v.lifts(v.Beliefs.guesses)
		v.Changes = changesSince(overview.Changes, v.Found.From)
		v.Actions = tabulate(&v.Found, v.Amounts)
		if err := v.draw(overview.Period, r); err != nil {
			return nil, err
		}
		if v.Largest, err = d.largest(ctx, status, v.Found.Largest); err != nil {
			return nil, err
		}
	}
	return render("bandit.html", v)
}
