package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/ballast-bandits/ballast/internal/core/draw"
	"github.com/ballast-bandits/ballast/internal/service"
)

func TestBrowserClaimsNoMoreThanTheLogShows(t *testing.T) {
	b, server := openBrowser(t), serve(t)
	dice := rand.New(rand.NewPCG(1, 2))
	// call logs a call to one of some backends, which cost the given means.
	call := func(ids []string, means, chances []float64) string {
		chosen := draw.Pick(chances, dice.Float64())
		actions, _ := json.Marshal(ids[:len(chances)])
		probabilities, _ := json.Marshal(chances)
		return fmt.Sprintf(`"actions":%s,"chosen":%d,"probability":%v,"probabilities":%s,"reward":%.1f`,
			actions, chosen, chances[chosen], probabilities, means[chosen]*(0.5+dice.Float64()))
	}
	visit := func(name, query string, batches ...string) {
		server.must(http.MethodPut, "/v1/bandits/"+name, `{"default_reward":0,"minimize":true}`, nil)
		for _, batch := range batches {
			server.must(http.MethodPost, "/v1/bandits/"+name+"/outcomes", batch, nil)
		}
		server.must(http.MethodGet, "/v1/bandits/"+name, "", nil) // which waits for the fold
		b.do(chromedp.Navigate(server.url + "/?bandit=" + name + query))
	}
	const fixedTile = "#tiles section:nth-child(3)"

	visit("lopsided", "", outcomes(3000, func(int) string {
		return call([]string{"slow", "fast", "fair"}, []float64{400, 100, 200}, []float64{0.99, 0.005, 0.005})
	}))
	b.sees("#period", "Covers 3,000")
	b.sees(fixedTile, "no estimate for 2 of 3 actions")
	b.sees(fixedTile, "a higher cost, which is bad")
	b.until(`!$("#actions .badge")`)

	visit("retired", "", outcomes(3000, func(i int) string {
		chances := []float64{0.8, 0.2}
		if i < 600 {
			chances = []float64{0.4, 0.3, 0.3}
		}
		return call([]string{"fast", "fair", "old"}, []float64{100, 200, 300}, chances)
	}))
	b.sees("#period", "Covers 3,000")
	b.sees("#actions tbody th", "fast best fixed")
	b.sees("#actions", "(retired)")
	b.sees(fixedTile, "leaves out 1 action")
	b.until(fmt.Sprintf(`(([, rival, own]) => Math.abs(own - rival - parseFloat($("%s .figure").innerText)) < 0.11)`+
		`($(%[1]q).innerText.match(/average ([\d.]+), against the bandit’s (\d+\.\d+)/))`, fixedTile))

	ids, means, even := make([]string, 100), make([]float64, 100), make([]float64, 100)
	for i := range ids {
		ids[i], means[i], even[i] = fmt.Sprintf("%sn%02d%[1]s", strings.Repeat("eu-west/", 3), i), 100, 0.01
	}
	visit("hundred", "", outcomes(500, func(int) string { return call(ids, means, even) }))
	b.sees(fixedTile, "At least 36 actions on offer went unmeasured")
	b.until(`new Set([...document.querySelectorAll("#doing .legend li")].map(li => li.innerText)).size === 9`)
	b.until(`!$("#actions .badge")`)

	steady := func(int) string { return `"actions":["a"],"chosen":0,"reward":1` }
	visit("imported", "&period=hour", outcomesUntil(time.Now(), 25*time.Minute, 200, steady), outcomesUntil(time.Now().AddDate(0, -2, 0), time.Minute, 500, steady))
	b.sees("#period", "Covers 3 finished decisions")
	b.sees("#actions", "too few rewards")
	b.click(`.periods a[href$="day"]`)
	b.sees("#period", "Covers 58 finished decisions")

	visit("astray", "", outcomes(3000, steady))
	b.sees(".title .badge", "Wiring looks right")
	for range 20 {
		server.callWith("", http.MethodPost, "/v1/bandits/astray/decisions/typo/rewards", `{"value":1}`)
	}
	b.sees(".title .badge", "Rewards name unknown decisions")
}

func TestBrowserKeepsItsStateInView(t *testing.T) {
	b, server := openBrowser(t), serve(t)
	server.must(http.MethodPut, shop, `{"default_reward":0}`, nil)
	server.must(http.MethodPost, shop+"/outcomes", outcomes(300, func(i int) string {
		return fmt.Sprintf(`"actions":["a"],"chosen":0,"reward":%d`, i)
	}), nil)
	b.do(chromedp.EmulateViewport(390, 700), chromedp.Navigate(server.url))
	b.sees("#period", "Covers 300")
	b.eval(`scrollTo(0, 1e6)`)
	server.stop()
	b.sees("#trouble", "It keeps trying")
	b.until(`scrollY > 700 && ["#trouble", "#pause"].every(s => $(s).getBoundingClientRect().top >= 0)`)
	b.click("#pause")
	b.sees("#trouble", "Paused. This page is as of ")
	b.until(`!$("#trouble").innerText.includes("trying")`)
}

func TestBrowserRetiresABackendOfAnOldBandit(t *testing.T) {
	b, server := openBrowser(t), serve(t)
	server.must(http.MethodPut, shop, `{"default_reward":1000,"minimize":true,"min_exploration":0.1}`, nil)
	dice := rand.New(rand.NewPCG(1, 2))
	server.must(http.MethodPost, shop+"/outcomes", outcomes(12_550, func(i int) string {
		actions, chances := `["slow","fair","quick","fastest"]`, []float64{0.025, 0.025, 0.025, 0.925}
		if i >= 12_000 {
			actions, chances = `["slow","fair","quick"]`, []float64{0.04, 0.04, 0.92}
		}
		chosen := draw.Pick(chances, dice.Float64())
		return fmt.Sprintf(`"actions":%s,"chosen":%d,"probability":%v,"reward":%d`, actions, chosen, chances[chosen], 400-100*chosen+dice.IntN(50))
	}), nil)
	b.do(chromedp.Navigate(server.url))
	b.sees("#period", "Covers 12,550")
	b.sees("#actions tbody tr", "(retired)")
	b.sees("#actions tbody tr:nth-child(2)", "quick best fixed")
	b.sees("#tiles section:nth-child(3) .badge", "better")
	b.sees("#prefers", "quick")
	b.until(`!/fastest/.test($("#tiles").innerText + $("#prefers").innerText)`)
}

func TestBrowserShowsABaselinePriceAndEverySlot(t *testing.T) {
	b, server := openBrowser(t), serve(t)
	dice := rand.New(rand.NewPCG(1, 2))
	server.must(http.MethodPut, "/v1/bandits/price", `{"default_reward":0,"baseline":"10.5"}`, nil)
	server.must(http.MethodPost, "/v1/bandits/price/outcomes", outcomes(3000, func(int) string {
		return fmt.Sprintf(`"range":{"low":10,"high":19.9,"step":0.1},"amount":%.1f,"probability":0.01,"reward":%.1[1]f`, 10+0.1*float64(dice.IntN(100)))
	}), nil)
	b.do(chromedp.Navigate(server.url + "/?bandit=price"))
	b.sees("#tiles section:nth-child(4)", "Lift over baseline")
	b.sees("#tiles section:nth-child(4) .badge", "better")

	server.must(http.MethodPut, shop, `{"default_reward":0}`, nil)
	server.must(http.MethodPost, shop+"/outcomes", outcomes(600, func(int) string {
		order := dice.Perm(3)
		return fmt.Sprintf(`"actions":["c","b","a"],"slate":[{"index":%d,"reward":%[1]d},{"index":%d,"reward":%[2]d}]`, order[0], order[1])
	}), nil)
	b.do(chromedp.Navigate(server.url + "/?bandit=shop"))
	b.until(`/Slot 0\s+a for everyone\s+Slot 1\s+b for everyone/.test($("#prefers")?.innerText)`)
}

func TestBrowserTellsOfABrokenGuardrail(t *testing.T) {
	b, server := openBrowser(t), serve(t)
	server.sellWithGuardrails()
	b.do(chromedp.EmulateViewport(320, 640), chromedp.Navigate(server.url))
	b.sees("#warnings", "A guardrail is broken")
	b.sees("#metrics .guardrail", "returned<=+2% broken")
	b.sees("#holdout", "allows for what was known of each unit")
	b.until(`document.documentElement.scrollWidth <= 320`)
}

// sellWithGuardrails has customers whose past spend predicts their orders, of
// which those for b all come back.
func (a api) sellWithGuardrails() {
	a.must(http.MethodPut, shop, `{"default_reward":0,"reward_window":"100ms","min_exploration":1,"baseline":"a","holdout":0.3,
		"guardrails":["returned<=+2%","returned <= 2%","margin>=-1"]}`, nil)
	a.trade(400, func(n int) string {
		return fmt.Sprintf(`{"unit":"u%d","context":{"past_spend":%d},"actions":["a","b"]}`, n, n%50)
	}, func(n int, d service.Decision) string {
		return fmt.Sprintf(`{"value":%d,"metrics":{"returned":%d,"margin":3}}`, n%50+d.Index, d.Index)
	})
}

func TestPrometheusCanAlertOnABrokenGuardrail(t *testing.T) {
	server := serve(t)
	server.sellWithGuardrails()
	for guardrail, want := range map[string]float64{"returned<=+2%": 1, "margin>=-1": 0} {
		if got := server.metric(fmt.Sprintf(`ballast_guardrail_broken{bandit="shop",guardrail=%q}`, guardrail)); got != want {
			t.Errorf("the gauge for %s is %v", guardrail, got)
		}
	}
}

func TestPrometheusSeesWhatIsLeftOfALimit(t *testing.T) {
	server := serve(t)
	server.must(http.MethodPut, shop, `{"default_reward":0,"limits":{"a":{"count":5}}}`, nil)
	server.must(http.MethodPost, shop+"/decisions", `{"actions":["a"]}`, nil)
	const labels = `{action="a",bandit="shop"}`
	if used, left := server.metric("ballast_limit_used"+labels), server.metric("ballast_limit_left"+labels); used != 1 || left != 4 {
		t.Errorf("%v are used, and %v left", used, left)
	}
}
