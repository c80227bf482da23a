package dashboard

import (
	"context"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }

var epoch = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

// site is one replica's dashboard, on a clock that the test moves.
type site struct {
	testing.TB
	Dashboard
	location string
	elapsed  *atomic.Int64
}

func open(tb testing.TB, location string) site {
	return site{TB: tb, location: location, elapsed: new(atomic.Int64)}.replica(service.Options{})
}

func (s site) replica(options service.Options) site {
	options.Now = func() time.Time { return epoch.Add(time.Duration(s.elapsed.Load())) }
	options.Poll = 10 * time.Millisecond
	svc, err := service.Start(s.Context(), storetest.Open(s.TB, s.location), options)
	s.ok(err)
	s.Cleanup(svc.Close)
	s.Dashboard = New(svc, Keys{}, options.Now)
	return s
}

func (s site) ok(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s site) configure(name, text string) {
	s.Helper()
	var settings service.Changes
	s.ok(json.Unmarshal([]byte(text), &settings))
	_, err := s.Service.Put(s.Context(), name, settings, true)
	s.ok(err)
}

// feed imports lines numbered from first into the shop, and waits for the fold.
func (s site) feed(first, count int, line func(i int) string) {
	s.Helper()
	var batch strings.Builder
	for i := range count {
		batch.WriteString(line(first+i) + "\n")
	}
	ctx, cancel := context.WithTimeout(s.Context(), 10*time.Minute) // as the server gives a batch
	defer cancel()
	_, err := s.Service.Import(ctx, "shop", []byte(batch.String()))
	s.ok(err)
	s.await(func(status service.Status) bool { return status.Lag == 0 })
}

func (s site) await(done func(service.Status) bool) {
	s.Helper()
	for start := time.Now(); ; time.Sleep(2 * time.Millisecond) {
		status, err := s.Service.Status(s.Context(), "shop")
		s.ok(err)
		if done(status) {
			return
		} else if time.Since(start) > time.Minute {
			s.Fatalf("gave up waiting at %+v", status)
		}
	}
}

func (s site) view(query string) string {
	s.Helper()
	values, err := url.ParseQuery(query)
	s.ok(err)
	page, err := s.View(s.Context(), values, values.Has("admin"))
	s.ok(err)
	return string(page)
}

var tag = regexp.MustCompile(`<[^>]*>`)

func textOf(page string) string {
	return html.UnescapeString(strings.Join(strings.Fields(tag.ReplaceAllString(page, " ")), " "))
}

// shows checks the text of a view. It must lack a phrase that starts with "!".
func (s site) shows(query string, phrases ...string) {
	s.Helper()
	page := s.view(query)
	text := textOf(page)
	for _, phrase := range phrases {
		if bare, unwanted := strings.CutPrefix(phrase, "!"); strings.Contains(text, bare) == unwanted {
			s.Errorf("want %q in: %s", phrase, text)
		}
	}
	for _, wreck := range []string{"NaN", "+Inf", "-Inf", "ZgotmplZ", "%!"} {
		if strings.Contains(page, wreck) {
			s.Errorf("%s is in: %s", wreck, page)
		}
	}
}

// cycle has a decision each 10 seconds. a pays 1 and is played three times for
// each play of b, which pays 5.
func cycle(i int) string {
	chosen, probability, reward := 0, 0.75, 1
	if i%4 == 0 {
		chosen, probability, reward = 1, 0.25, 5
	}
	return fmt.Sprintf(`{"id":"d%d","time":%q,"context":{"n":%d},"actions":["a","b"],"chosen":%d,"probability":%v,"reward":%d}`,
		i, epoch.Add(time.Duration(i-4000)*10*time.Second).Format(time.RFC3339), i, chosen, probability, reward)
}

func TestTheViewsOfANewService(t *testing.T) {
	s := open(t, storetest.SQLite(t))
	s.shows("base=http://localhost:1/", "No bandit yet", "curl -X PUT http://localhost:1/v1/bandits/offers", "!Bearer")
	s.Keys.Any = true
	s.shows("", "Bearer $BALLAST_ADMIN_KEY", "!BALLAST_API_KEY")
	s.Keys.API = true
	s.shows("", "Bearer $BALLAST_ADMIN_KEY", "Bearer $BALLAST_API_KEY")

	s.configure("shop", `{"default_reward":0}`)
	s.shows("", "No decision yet", "v1/bandits/shop/decisions", "!PUT")
	s.shows("list", "Bandits shop Waiting for rewards")
	s.shows("bandit=shpo", "no bandit named “ shpo ”", "Bandits shop")

	_, err := s.Service.Decide(t.Context(), "shop", service.Request{Actions: []byte(`["a"]`)})
	s.ok(err)
	s.shows("", "No decision has finished yet", "waits 10 minutes", "Pending 1")
	s.elapsed.Add(int64(time.Hour))
	s.await(func(status service.Status) bool { return status.Learned == 1 })
	s.shows("", "Covers 1 finished decision,", "too few rewards", "Defaulted 1")

	s.configure("küche", `{"default_reward":0}`)
	s.shows("", "Bandits küche", "shop")
	s.shows("bandit=k%C3%BCche", "küche", "No decision yet")
}

func TestTheFiguresOfAKnownLog(t *testing.T) {
	s := open(t, storetest.SQLite(t))
	s.configure("shop", `{"default_reward":0,"baseline":"a"}`)
	s.feed(0, 4000, cycle)
	s.shows("zone=120", "Covers 4,000 finished decisions, made from 02:53:20 to 13:59:50", "Mean reward 2.000",
		"uniform play -1.000 -33.3% worse", "best fixed action -3.000 -60.0% worse", "Always b would average 5.000",
		"baseline +1.000 +100.0% better", "a 3,000 75.0% 1.000", "b best fixed 1,000 25.0% 5.000",
		"Decision d3996", `Context { "n": 3996 }`, "Wiring looks right")
	s.shows("period=hour", "to 11:59:50", "made from 10:5", "!Covers 4,000")

	costs := open(t, storetest.SQLite(t))
	costs.configure("shop", `{"default_reward":0,"minimize":true}`)
	costs.feed(0, 4000, cycle)
	costs.shows("", "Mean cost 2.000", "uniform play -1.000 -33.3% better", "Always a would average 1.000", "!baseline +")
}

// The model has seen both actions, but the log says that neither was left to chance.
func TestTheModelGuessesWhatCannotBeMeasured(t *testing.T) {
	for minimize, want := range map[bool][]string{
		false: {`uniform play (-1.00|-0.99)`, `fixed action (-3.00|-2.99)\S+ the model’s guess [^.]* always b`, `baseline \+(1.00|0.99)`},
		true:  {`fixed action \+(1.00|0.99)\S+ the model’s guess [^.]* always a`, `guess It expects a higher cost, which is bad`, `guess It expects a lower cost, which is good`},
	} {
		s := open(t, storetest.SQLite(t))
		s.configure("shop", fmt.Sprintf(`{"default_reward":0,"baseline":"a","minimize":%t}`, minimize))
		s.feed(0, 4000, func(i int) string { return regexp.MustCompile(`0\.[27]5`).ReplaceAllString(cycle(i), "1") })
		s.shows("", "latest 1,000 decisions", "explored too little", "!worse")
		for _, pattern := range want {
			if text := textOf(s.view("")); !regexp.MustCompile(pattern).MatchString(text) {
				t.Errorf("want %s in: %s", pattern, text)
			}
		}
	}
}

func TestOddLogsAreShownForWhatTheyAre(t *testing.T) {
	for _, c := range []struct {
		line string // with the line's number, and its last bit
		want []string
	}{
		{`{"id":"%d","actions":["a","b"],"chosen":%d,"reward":3}`, []string{"a known probability", "no probabilities", "!too little explored", "in the order of the log"}},
		{`{"id":"%d","actions":["a","b"],"chosen":0,"probability":1,"reward":%d}`, []string{"explored too little", "no estimate for 1 of 2 actions", "!a best fixed"}},
		{`{"id":"%d","actions":["a","b"],"chosen":%d,"status":"dropped"}`, []string{"Mean reward –", "Dropped 400", "Waiting for rewards"}},
		{`{"id":"%d","actions":["a","b"],"chosen":%d,"probability":0.5,"reward":0}`, []string{"Mean reward 0", "!How heavy"}},
		{`{"id":"%d","actions":["a","b"],"chosen":%d,"probability":0.5,"reward":0.1}`, []string{"the same", "No action is clearly the best", "!a best fixed", "!b best fixed", "!better", "!worse"}},
		{`{"id":"%d","actions":["a","b"],"chosen":%d,"probability":0.5,"reward":-1e100,"weight":1e12}`, []string{"Mean reward -1.000e+100"}},
		{`{"id":"%d","actions":[{"features":{"x":%d}}],"chosen":0,"probability":1,"reward":2}`, []string{"Give the actions ids", `Action { "x": 1 }`}},
		{`{"actions":["item%d"],"chosen":0,"probability":1,"reward":%d}`, []string{"Others 336 84.0%", "54 more actions"}},
		{`{"time":"9999-01-01T00:00:00Z","id":"%d","actions":["a"],"chosen":0,"reward":%d}`, []string{"from 12:00:00 to 12:00:00"}},
		{`{"time":"0%03d-01-01T00:00:00Z","actions":["a"],"chosen":0,"reward":%d}`, []string{"from Jan 1 0000"}},
	} {
		s := open(t, storetest.SQLite(t))
		s.configure("shop", `{"default_reward":0,"frozen":true}`)
		s.feed(0, 400, func(i int) string { return fmt.Sprintf(c.line, i, i%2) })
		s.shows("width=1", append(c.want, "Frozen")...)
	}
}

func TestCallersTextStaysText(t *testing.T) {
	const text = `<script>alert(1)</script>"'><b x=`
	s := open(t, storetest.SQLite(t))
	s.shows("base="+url.QueryEscape(text)+"&bandit="+url.QueryEscape(text), "“ "+text+" ”", "PUT "+text)
	s.configure("shop", fmt.Sprintf(`{"default_reward":0,"baseline":%q}`, text))
	s.feed(0, 400, func(i int) string {
		return fmt.Sprintf(`{"id":%q,"unit":%[2]q,"context":{%[2]q:%[2]q},"actions":[%[2]q,"b"],"chosen":%d,"probability":0.5,"reward":%d}`,
			fmt.Sprint(text, i), text, i%2, 2-i%2)
	})
	s.shows("", "Always "+ends(text), ends(text)+" for everyone", "Decision "+text, "Unit "+text, text+" best fixed")
	if page := s.view(""); strings.Contains(page, "<script") || strings.Contains(page, "<b x") {
		t.Errorf("text became markup in: %s", page)
	}
}

func TestViewsAgreeAcrossReplicasRestartsAndRetention(t *testing.T) {
	storetest.Each(t, func(t *testing.T, location string) {
		first := open(t, location)
		first.configure("shop", `{"default_reward":0,"retention":"1h"}`)
		second := first.replica(service.Options{SnapshotEvery: 700})
		first.feed(0, 1500, cycle)
		second.feed(1500, 1500, cycle)
		second.Service.Close()
		first.feed(3000, 1000, cycle)

		want, restarted := first.view(""), first.replica(service.Options{})
		restarted.await(func(status service.Status) bool { return status.Lag == 0 })
		if got := restarted.view(""); got != want {
			t.Errorf("after a restart the view is\n%s\nand not\n%s", got, want)
		}

		first.Service.Close() // which saves the snapshot that retention waits for
		first.elapsed.Add(int64(2 * time.Hour))
		restarted.await(func(status service.Status) bool { return status.Oldest > status.Head })
		first.replica(service.Options{}).shows("", "Covers 4,000 finished decisions", "uniform play -1.000",
			"Retention has removed this decision", "!d3996")
	})
}
