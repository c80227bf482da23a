package dashboard

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/digest"
	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
)

// flowOf has runs of decisions, the newest first, in blocks of 100.
func flowOf(runs ...digest.Share) digest.Flow {
	flow := digest.Flow{Newest: epoch.Add(-10 * time.Minute)}
	for _, run := range runs {
		for range run.Finished / 100 {
			flow.Finished, flow.Answered = flow.Finished+100, flow.Answered+100*run.Answered/run.Finished
			flow.Joined = flow.Answered
			flow.Recent = append(flow.Recent, flow.Share)
		}
	}
	return flow
}

func TestWhenTheWiringIsDoubted(t *testing.T) {
	type (
		status = service.Status
		flow   = digest.Flow
	)
	ago := func(d time.Duration) time.Time { return epoch.Add(-d) }
	run := func(finished, rewarded int) digest.Share { return digest.Share{Finished: finished, Answered: rewarded} }
	usual := run(100_000, 10_000)
	latest := func(s *status, fates string) { s.RecentRewards = s.RecentRewards[len(fates):] + fates }
	for _, c := range []struct {
		name   string
		change func(*status, *flow)
		want   string
	}{
		{"all is well", func(*status, *flow) {}, ""},
		{"the traffic has stopped", func(s *status, f *flow) { s.LastDecision, f.Newest = ago(61*time.Minute), ago(2*time.Hour) }, "No recent decisions"},
		{"it pauses every night", func(s *status, f *flow) {
			s.LastDecision, f.Newest, f.Pause = ago(9*time.Hour), ago(9*time.Hour), 8*time.Hour
		}, ""},
		{"no pause excuses a week", func(s *status, f *flow) {
			s.LastDecision, f.Newest, f.Pause = ago(168*time.Hour), ago(168*time.Hour), 1000*time.Hour
		}, "No recent decisions"},
		{"a run that is usual for rare rewards", func(s *status, f *flow) { s.LastReward, *f = ago(time.Hour), flowOf(run(100, 0), usual) }, ""},
		{"a run that is not", func(s *status, f *flow) { s.LastReward, *f = ago(time.Hour), flowOf(run(400, 0), usual) }, "Rewards have stopped arriving"},
		{"a sharp fall", func(_ *status, f *flow) { *f = flowOf(run(400, 8), usual) }, "Fewer decisions get a reward"},
		{"a lesser fall that lasts", func(_ *status, f *flow) { *f = flowOf(run(3000, 120), usual) }, "Fewer decisions get a reward"},
		{"a fall that is over", func(_ *status, f *flow) { *f = flowOf(run(400, 40), run(5000, 0), usual) }, ""},
		{"rewards are back, and not yet learned", func(s *status, f *flow) { s.Rewards, *f = 10_040, flowOf(run(400, 0), usual) }, ""},
		{"one reward sets no rate", func(s *status, f *flow) {
			s.Rewards, s.LastReward, *f = 1, ago(time.Hour), flowOf(run(9000, 0), run(100, 1))
		}, ""},
		{"a long window", func(s *status, _ *flow) {
			s.RewardWindow, s.LastReward = service.Duration(72*time.Hour), ago(3*time.Hour)
		}, "Rewards may have stopped arriving"},
		{"a few strays", func(s *status, _ *flow) { latest(s, "uuullluuulllxxx") }, ""},
		{"many unknown", func(s *status, _ *flow) { latest(s, strings.Repeat("u", 10)) }, "Rewards name unknown decisions"},
		{"many late", func(s *status, _ *flow) { latest(s, strings.Repeat("l", 10)) }, "Rewards arrive too late"},
		{"many late, long ago", func(s *status, _ *flow) { s.LastLate = ago(2 * time.Hour); latest(s, strings.Repeat("l", 99)+"a") }, ""},
		{"many late, which are learned", func(s *status, _ *flow) { s.LateRewards = service.LateLearn; latest(s, strings.Repeat("l", 99)) }, ""},
		{"many second orders", func(s *status, _ *flow) { latest(s, strings.Repeat("x", 10)) }, "Further rewards are ignored"},
		{"the baseline is sometimes missing", func(s *status, _ *flow) { s.Holdout, s.NoBaselineRun = 0.1, 3 }, ""},
		{"it always is", func(s *status, _ *flow) { s.Holdout, s.NoBaselineRun = 0.1, 20 }, "The baseline is not on offer"},
		{"a panic", func(s *status, _ *flow) { s.Panics, s.LastPanic = 3, ago(time.Minute) }, "Calls have failed inside the server"},
		{"one of long ago", func(s *status, _ *flow) { s.Panics, s.LastPanic = 3, ago(time.Hour) }, ""},
		{"refused outcomes", func(s *status, _ *flow) { s.Rejected = 1 }, "The policy has refused outcomes"},
		{"a damaged model", func(s *status, _ *flow) { s.Lost = 5 }, "The model has lost some learning"},
		{"a replica that lags", func(s *status, _ *flow) { s.Lag = 50_000 }, "Learning is behind"},
	} {
		s := status{
			Created: ago(24 * time.Hour), Decisions: 100_500, Rewards: 10_000, Pending: 500, RecentRewards: strings.Repeat("a", 200),
			LastDecision: epoch, LastReward: ago(time.Second), LastLate: epoch, LastUnknown: epoch, LastIgnored: epoch,
		}
		s.RewardWindow, s.Aggregate = service.Duration(10*time.Minute), service.AggregateFirst
		f := flowOf(usual)
		c.change(&s, &f)
		got := ""
		for _, w := range checkWiring(&s, f, nil, clock{epoch}).Warnings {
			got += w.Title
		}
		if got != c.want {
			t.Errorf("%s: the warning is %q, want %q", c.name, got, c.want)
		}
	}
}

// visit makes decisions and calls after on each, all at once.
func (s site) visit(count int, after func(n int, d service.Decision)) {
	s.Helper()
	s.each(count, func(n int) {
		if d, err := s.Service.Decide(s.Context(), "shop", service.Request{Actions: []byte(`["a","b"]`)}); err != nil {
			s.Error(err)
		} else if after != nil {
			after(n, d)
		}
	})
}

// reward sends one, which the service may refuse.
func (s site) reward(decision, id string, value float64) {
	_, _ = s.Service.Reward(s.Context(), "shop", decision, service.Reward{ID: id, Value: &value})
}

func (s site) rewardAll(_ int, d service.Decision) { s.reward(d.ID, "", 1) }

// wait moves the clock past every window.
func (s site) wait(d time.Duration) {
	s.Helper()
	s.elapsed.Add(int64(d))
	s.await(func(status service.Status) bool { return status.Pending == 0 && status.Lag == 0 })
}

func TestTheWarningsOfANewBandit(t *testing.T) {
	s := open(t, storetest.SQLite(t))
	s.configure("shop", `{"default_reward":0,"reward_window":"1m","aggregate":"first","baseline":"A","holdout":0.1}`)
	s.visit(30, nil)
	s.shows("", `The baseline is not on offer. Nobody is held out: "A" was not among the actions of the latest 30 decisions`, "No baseline 30")
	s.configure("shop", `{"default_reward":0,"reward_window":"1m","aggregate":"first","baseline":"a","holdout":0.1}`)
	s.wait(5 * time.Minute)
	s.shows("", "No reward has ever arrived. 30 decisions finished without one", "!The baseline is not")
	s.visit(30, func(_ int, d service.Decision) { s.reward(d.ID+"-typo", "", 1) })
	s.shows("list", "Rewards never match a decision")
	s.wait(2 * time.Hour)
	s.visit(30, s.rewardAll)
	s.shows("", "Wiring looks right", "Unknown 30")
	s.visit(30, func(_ int, d service.Decision) { s.reward(d.ID, "first", 1); s.reward(d.ID, "second", 2) })
	s.shows("", "Further rewards are ignored. 30 of the latest 120 rewards", "Ignored 30")
	s.configure("shop", `{"default_reward":0,"reward_window":"1m","aggregate":"sum"}`)
	s.shows("", "Wiring looks right")
}

func TestTheWarningsOfAnOldBanditComeAndGo(t *testing.T) {
	s := open(t, storetest.SQLite(t))
	s.configure("shop", `{"default_reward":0,"reward_window":"1m","late_rewards":"log","frozen":true}`)
	s.feed(0, 40_000, func(i int) string {
		return fmt.Sprintf(`{"time":%q,"actions":["a"],"chosen":0,"reward":1}`, epoch.Add(time.Duration(i-40_000)*time.Second).Format(time.RFC3339))
	})
	mend := func() {
		t.Helper()
		s.visit(200, s.rewardAll)
		s.wait(2 * time.Minute)
		s.shows("", "Wiring looks right")
	}
	s.shows("", "Wiring looks right")

	s.visit(200, func(n int, d service.Decision) { s.reward(d.ID+strings.Repeat("-typo", min(n%10, 1)), "", 1) })
	s.shows("", "Rewards name unknown decisions. 180 of the latest 200 rewards")
	s.wait(2 * time.Minute)
	mend()

	ids := make([]string, 200)
	s.visit(len(ids), func(n int, d service.Decision) { ids[n] = d.ID })
	s.wait(2 * time.Minute)
	s.shows("", "Rewards have stopped arriving. The last one counted came 4 minutes ago")
	s.each(len(ids), func(n int) { s.reward(ids[n], "", 1) })
	s.shows("", "Rewards arrive too late. 200 of the latest 200 rewards came after their windows had closed")
	mend()

	s.visit(200, func(n int, d service.Decision) {
		if n%50 == 0 {
			s.reward(d.ID, "", 1)
		}
	})
	s.wait(2 * time.Minute)
	if text := textOf(s.view("")); !strings.Contains(text, "Fewer decisions get a reward") && !strings.Contains(text, "Rewards have stopped") {
		t.Errorf("2%% are rewarded, and the page says: %s", text)
	}
	mend()

	s.wait(7 * 24 * time.Hour)
	s.shows("list", "No recent decisions")
	s.shows("period=day", "The last was made 7 days ago", "No decision of this period has finished")
	mend()
}
