package dashboard

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/digest"
	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
)

// each calls do for each number below count, many at a time, so that their
// writes share transactions.
func (s site) each(count int, do func(n int)) {
	var calls errgroup.Group
	calls.SetLimit(100)
	for n := range count {
		calls.Go(func() error { do(n); return nil })
	}
	_ = calls.Wait()
}

func TestTheHeadlineAndTheExportAgreeAfterRefunds(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		s := open(t, location).replica(service.Options{Seed: 1})
		s.configure("shop", `{"default_reward":0,"reward_window":"1m","aggregate":"sum","late_rewards":"learn",
			"baseline":"a","holdout":0.3,"holdout_by":"unit","min_exploration":1}`)
		const units = 400
		ids := make([]string, 2*units) // each comes twice
		s.each(len(ids), func(n int) {
			d, err := s.Service.Decide(t.Context(), "shop", service.Request{Unit: fmt.Sprint(n % units), Actions: []byte(`["a","b"]`)})
			ids[n] = d.ID
			if err != nil {
				t.Error(err)
			}
			s.reward(d.ID, "order", float64(10+40*d.Index+n%7))
		})
		s.wait(21 * 24 * time.Hour)
		s.each(2*100, func(n int) { s.reward(ids[n/2*8], "refund", -10) }) // each with a retry
		s.reward(ids[1], "chargeback", -500)
		s.wait(0)

		total, arms := 0.0, map[bool]map[string]float64{false: {}, true: {}}
		lines, err := s.Service.Export(t.Context(), "shop", service.Range{})
		s.ok(err)
		s.ok(lines.Each(t.Context(), func(line service.Logged) error {
			total += *line.Reward
			arms[line.HeldOut][line.Unit] += *line.Reward
			return nil
		}))
		overview, err := s.overview(t.Context(), "shop", 0)
		s.ok(err)
		if mean := overview.period.Findings(false).Mean.Mean; math.Abs(mean-total/float64(len(ids))) > 1e-9 {
			t.Errorf("the mean is %v, and the export's %v", mean, total/float64(len(ids)))
		}
		for side, mean := range []float64{overview.holdout.Reward().Treated, overview.holdout.Reward().HeldOut} {
			sum, units := 0.0, arms[side == 1]
			for _, reward := range units {
				sum += reward
			}
			if count := overview.holdout.Counts[side]; count != len(units) || math.Abs(mean-sum/float64(count)) > 1e-9 {
				t.Errorf("a side has %d units with the mean %v, and the export %d with the sum %v", count, mean, len(units), sum)
			}
		}
		// The bandit itself plays uniformly, whatever the holdout gets.
		s.shows("", "Lift over the holdout, per unit +", " better +", "Held out: a", fmt.Sprint(len(arms[true]), " units"),
			"101 of them learned late", "!Lift over baseline", "!too late", "Largest rewards In this period. Open one to see its decision. -4", "Decision "+ids[1])
		if lift := overview.period.Findings(false).Uniform.Lift.Mean; math.Abs(lift) > 1e-9 {
			t.Errorf("the lift over uniform play is %v", lift)
		}
	})
}

func TestTheFiguresAndTheExportAgreeAfterRollbacks(t *testing.T) {
	for name, fallback := range map[string]string{"defaulted": "1", "dropped": `"drop"`} {
		t.Run(name, func(t *testing.T) {
			storetest.Each(t, func(t *testing.T, location string) {
				s := open(t, location).replica(service.Options{Seed: 1})
				s.configure("shop", `{"default_reward":`+fallback+`,"reward_window":"1m","aggregate":"sum","late_rewards":"learn",
					"baseline":"a","holdout":0.3,"min_exploration":1}`)
				const decisions = 300 // more than a page of corrections
				s.each(decisions, func(n int) {
					if _, err := s.Service.Decide(t.Context(), "shop", service.Request{ID: fmt.Sprint(n), Actions: []byte(`["a","b"]`)}); err != nil {
						t.Error(err)
					}
					if n%3 > 0 {
						s.reward(fmt.Sprint(n), "order", float64(10+n%7))
					}
				})
				s.wait(time.Hour)
				correct := func(id string, every int, value float64) (head int64) {
					s.each(decisions/every, func(n int) { s.reward(fmt.Sprint(n*every), id, value) })
					s.wait(0)
					status, err := s.Service.Status(t.Context(), "shop")
					s.ok(err)
					return status.Head
				}
				rollBack := func(to int64) {
					_, err := s.Service.Rollback(t.Context(), "shop", service.Point{Sequence: to})
					s.ok(err)
					s.wait(0)
					s.agreesWithExport()
				}
				sound := correct("refund", 10, -4)
				wrong := correct("in cents", 1, -700)
				correct("again", 2, 9000)
				rollBack(sound)
				mended := correct("in dollars", 5, -7)
				rollBack(wrong) // which undoes the first rollback
				rollBack(mended)
				rollBack(decisions / 2)
				rollBack(mended)
				s.replica(service.Options{}).agreesWithExport()
			})
		})
	}
}

// agreesWithExport checks the digest's means against those of the export's lines.
func (s site) agreesWithExport() {
	s.Helper()
	s.await(func(status service.Status) bool { return status.Lag == 0 })
	totals, counts := map[string]float64{}, map[string]float64{}
	lines, err := s.Service.Export(s.Context(), "shop", service.Range{})
	s.ok(err)
	s.ok(lines.Each(s.Context(), func(line service.Logged) error {
		if line.Reward != nil && !line.Undone {
			for _, figure := range []string{"all", fmt.Sprint("held out: ", line.HeldOut), "chosen: " + line.Actions[line.Chosen].ID} {
				totals[figure], counts[figure] = totals[figure]+*line.Reward, counts[figure]+1
			}
		}
		return nil
	}))
	overview, err := s.overview(s.Context(), "shop", 0)
	s.ok(err)
	found := overview.period.Findings(false)
	shown := map[string]float64{"all": found.Mean.Mean, "held out: true": overview.holdout.Reward().HeldOut, "held out: false": overview.holdout.Reward().Treated}
	for _, a := range found.Actions {
		shown["chosen: "+a.Name] = a.WhenChosen.Mean
	}
	for figure, total := range totals {
		if want := total / counts[figure]; !(math.Abs(shown[figure]-want) < 1e-6) {
			s.Errorf("%s: the mean is %v, and the export's %v", figure, shown[figure], want)
		}
	}
}

func TestAHeldOutBackendIsNotTheBestForBeingMeasured(t *testing.T) {
	s := open(t, storetest.SQLite(t)).replica(service.Options{Seed: 1})
	s.configure("shop", `{"default_reward":"drop","minimize":true,"baseline":"slow","holdout":0.9}`)
	// A wave is decided before any of it is learned, so the first tries every backend.
	for _, size := range []int{2000, 500} {
		wave := make([]service.Decision, size)
		s.each(len(wave), func(n int) {
			var err error
			if wave[n], err = s.Service.Decide(t.Context(), "shop", service.Request{Actions: []byte(`["fast","fair","poor","slow"]`)}); err != nil {
				t.Error(err)
			}
		})
		s.each(len(wave), func(n int) { s.reward(wave[n].ID, "", float64(100+100*wave[n].Index+n%10)) })
		s.wait(0)
	}
	s.shows("", "Lift over the holdout, per decision -", " better -", "lower is better", "!slow best fixed", "!Always slow", "fast for everyone")
}

func TestItSaysWhatItPrefersForWhom(t *testing.T) {
	for minimize, want := range map[bool]string{false: "app where device is phone", true: "mail where device is phone"} {
		s, dice := open(t, storetest.SQLite(t)), rand.New(rand.NewPCG(1, 0))
		s.configure("shop", fmt.Sprintf(`{"default_reward":0,"minimize":%t}`, minimize))
		s.feed(0, 1500, func(int) string {
			device, chosen, reward := []string{"phone", "desktop", "tablet"}[dice.IntN(3)], dice.IntN(2), dice.Float64()
			if (device == "phone") == (chosen == 0) {
				reward += 3
			}
			return fmt.Sprintf(`{"context":{"device":%q,"age":%d},"actions":["app","mail"],"chosen":%d,"probability":0.5,"reward":%v}`,
				device, 20+dice.IntN(50), chosen, reward)
		})
		s.shows("", want, "!where age", "!and age")
	}
}

func TestChangesAreListedAndMarked(t *testing.T) {
	s := open(t, storetest.SQLite(t))
	s.configure("shop", `{"default_reward":0,"baseline":"a"}`)
	s.feed(0, 2000, cycle)
	s.shows("", "!Changes", "!Roll back")
	s.wait(time.Minute)
	s.configure("shop", `{"default_reward":0,"baseline":"a","holdout":0.2,"frozen":true}`)
	s.wait(time.Minute)
	_, err := s.Service.Rollback(t.Context(), "shop", service.Point{Sequence: 1000})
	s.ok(err)
	s.wait(0)
	s.shows("admin", "Changes 1 12:01:00 frozen, holdout set to 20% 2 12:02:00 rolled back to entry 1000", "Covers 999", "leave out 1,001 decisions that a rollback undid", "Unfreeze shop?")
	if n := strings.Count(s.view(""), "stroke-dasharray:1.5,2"); n != 4 {
		t.Errorf("the two charts have %d marks", n)
	}
}

func TestTheFirstStepsStayUntilARewardHasCome(t *testing.T) {
	s := open(t, storetest.SQLite(t))
	s.configure("shop", `{"default_reward":0,"reward_window":"1m"}`)
	decide := func() string {
		id := regexp.MustCompile(`visit-\d+`).FindString(s.view(""))
		_, err := s.Service.Decide(t.Context(), "shop", service.Request{ID: id, Actions: []byte(`["a"]`)})
		s.ok(err)
		s.shows("", "No reward yet", "/decisions/"+id+"/rewards")
		s.shows("list", "/decisions/"+id+"/rewards")
		return id
	}
	first := decide()
	s.wait(2 * time.Minute) // too long for that one
	second := decide()
	s.reward(second, "", 1)
	if first == second {
		t.Errorf("the id %s is offered again", first)
	}
	s.shows("", "Wiring looks right", "!curl")
}

func TestLongIdsGetLabelsThatDiffer(t *testing.T) {
	long := strings.Repeat("campaign/", 8)
	for _, c := range [][2][]string{
		{{"short", long + "red", long + "blue"}, {"short", "campaign/campai…ign/campaign/red", "campaign/campai…gn/campaign/blue"}},
		{{long + "red" + long, long + "blue" + long}, {"…/campaign/redcampaign/campaign/…", "…/campaign/bluecampaign/campaign…"}},
	} {
		var actions []digest.Action
		for _, name := range c[0] {
			actions = append(actions, digest.Action{Name: name})
		}
		var got []string
		for _, name := range c[0] {
			got = append(got, newLabels(actions).of(name))
		}
		if !slices.Equal(got, c[1]) {
			t.Errorf("the labels are %q, want %q", got, c[1])
		}
	}
}
