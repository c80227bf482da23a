package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"golang.org/x/sync/errgroup"

	"github.com/ballast-bandits/ballast/internal/service"
)

// trade makes decisions of the shop, sends the rewards that are not empty, and
// waits until all are learned.
func (a api) trade(count int, request func(n int) string, reward func(n int, d service.Decision) string) {
	a.tb.Helper()
	var calls errgroup.Group
	calls.SetLimit(connections)
	for n := range count {
		calls.Go(func() error {
			var d service.Decision
			_, err := a.call(http.MethodPost, shop+"/decisions", request(n), &d)
			if body := reward(n, d); err == nil && body != "" {
				_, err = a.call(http.MethodPost, shop+"/decisions/"+d.ID+"/rewards", body, nil)
			}
			return err
		})
	}
	if err := calls.Wait(); err != nil {
		a.tb.Fatal(err)
	}
	await(a.tb, "the decisions to finish", func() bool {
		status := a.status()
		return status.Pending == 0 && status.Lag == 0
	})
}

func twoActions(int) string { return `{"actions":["a","b"]}` }

// pays rewards a and b, give or take 1.
func pays(a, b int) func(int, service.Decision) string {
	return func(n int, d service.Decision) string { return fmt.Sprintf(`{"value":%d}`, []int{a, b}[d.Index]+n%3-1) }
}

func TestBrowserChangesOnlyWhatWasTouched(t *testing.T) {
	b, server := openBrowser(t), serve(t)
	server.must(http.MethodPut, shop, `{"default_reward":0,"reward_window":"100ms","baseline":"a","holdout":0.3333333333333333}`, nil)
	server.trade(60, twoActions, pays(10, 30))
	b.do(chromedp.EmulateViewport(390, 700), chromedp.Navigate(server.url+"/?list"))
	b.click("#bandit-shop a")
	b.sees("#holdout", "With the bandit")
	const low = `[...document.querySelectorAll("button, summary, select, input, .periods a, .top a")].filter(e => e.checkVisibility() && e.offsetHeight < 44)`
	b.click("[data-opens=holdout-dialog]")
	if found := b.eval(low + `.map(e => e.outerHTML)`); found != "" {
		t.Errorf("these are too low for a finger: %s", found)
	}

	head := server.status().Head
	b.confirm()
	b.click("[data-opens=holdout-dialog]")
	b.fill("baseline", " a ")
	b.confirm()
	if status := server.status(); status.Head != head {
		t.Errorf("the settings have become %+v", status.Settings)
	}
	b.sees("#holdout", "With the bandit")

	b.click("[data-opens=holdout-dialog]")
	b.fill("holdout", "7")
	b.confirm()
	b.sees("#holdout", "started afresh")
	b.sees("#changes", "to 7%")

	b.click("[data-opens=freeze-dialog]")
	b.eval("history.back()")
	b.sees("#view h1", "Bandits")
	b.until(`!$("dialog[open]")`)
}

func TestBrowserRollsBackInTheReadersZone(t *testing.T) {
	b, server := openBrowser(t), serve(t)
	server.must(http.MethodPut, shop, `{"default_reward":0,"reward_window":"100ms","baseline":"a","holdout":0.3,"min_exploration":1}`, nil)
	server.trade(600, twoActions, pays(10, 30))
	moment := time.Now().Truncate(time.Second).Add(time.Second) // the field holds whole seconds
	time.Sleep(time.Until(moment))
	server.trade(200, twoActions, pays(3000, 30))

	if _, err := chromedp.Call(b.ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Kolkata"}); err != nil {
		t.Fatal(err)
	}
	local := moment.In(time.FixedZone("", 330*60))
	b.do(chromedp.Navigate(server.url))
	b.sees("#holdout .figure", "-")
	b.click("[data-opens=rollback-dialog]")
	b.fill("to", local.Add(time.Hour).Format("2006-01-02T15:04:05"))
	b.click("dialog[open] .primary")
	b.sees("dialog[open] .refusal", "“To this time” is ")
	b.sees("dialog[open] .refusal", local.Add(time.Hour).Format(time.TimeOnly)+", which is in the future")
	b.fill("to", local.Format("2006-01-02T15:04:05"))
	b.confirm()
	b.sees("#changes", local.Format("15:04"))
	b.sees("#undone", "leave out 200 decisions")
	b.sees("#holdout .badge", "better")
	b.sees("#prefers", "b for everyone")
	b.until(`Math.abs(parseFloat($("#holdout .figure").innerText) - 10) < 3`)
}

func TestBrowserAsksWhatAFailureCosts(t *testing.T) {
	b, server := openBrowser(t), serve(t)
	b.do(chromedp.Navigate(server.url))
	b.click("[data-opens=create-dialog]")
	b.fill("name", "shop")
	b.fill("reward_window", "100ms")
	b.fill("minimize", "true")
	b.click("dialog[open] .primary")
	b.until(`$("dialog[open] [name=default_reward]").validity.valueMissing`)
	b.fill("default_reward", "0") // against the advice
	b.confirm()

	await(t, "the dead backend to be pointed out", func() bool {
		server.trade(100, twoActions, func(n int, d service.Decision) string {
			return []string{"", fmt.Sprintf(`{"value":%d}`, 100+n%10)}[d.Index]
		})
		return strings.Contains(b.eval(`$("#warnings").innerText`), `The preferred action never answers. "a" is played most`)
	})
}

func TestBrowserGivesCommandsThatWorkWithOnlyTheAdminKey(t *testing.T) {
	b, server := openBrowser(t), serve(t, "BALLAST_ADMIN_KEY=admin")
	server.callWith("admin", http.MethodPut, shop, `{"default_reward":0,"actions":["red","blue"]}`)
	b.do(chromedp.Navigate(server.url))
	b.until(`document.activeElement.id === "key"`)
	b.do(chromedp.KeyEvent("admin" + enter))
	b.sees("#curl", "/decisions")
	var d service.Decision
	output := server.runLines(t, "BALLAST_ADMIN_KEY=admin\n"+b.eval(`$("#curl").innerText`))
	if err := json.NewDecoder(strings.NewReader(output)).Decode(&d); err != nil || d.Action.ID != "red" && d.Action.ID != "blue" {
		t.Errorf("the commands printed %s", output)
	}
	b.until(`!$("#curl")`)
}
