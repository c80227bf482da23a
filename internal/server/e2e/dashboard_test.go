package e2e

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

const enter = "\r"

// callWith makes a call with a key, and returns its status.
func (p *process) callWith(key, method, path, body string) int {
	p.tb.Helper()
	request, err := http.NewRequestWithContext(p.tb.Context(), method, p.url+path, strings.NewReader(body))
	if err != nil {
		p.tb.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+key)
	response, err := httpClient.Do(request)
	if err != nil {
		p.tb.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode
}

func TestBrowserWatchesTheDemo(t *testing.T) {
	const readKey, script = "schlüssel", "<script>alert(1)</script>"
	b := openBrowser(t)
	server := serve(t, "--demo", "BALLAST_READ_KEY="+readKey, "BALLAST_API_KEY=api", "BALLAST_ADMIN_KEY=admin")
	defer server.stop() // a kill would leave the demo's database behind

	b.do(chromedp.Navigate(server.url))
	b.until(`document.activeElement.id === "key" && !document.body.innerText.includes("shop")`)
	b.do(chromedp.KeyEvent(readKey + enter))
	b.sees("#view h1", "shop")
	for _, chart := range []string{"#working svg", "#doing svg", "#tail svg"} {
		b.changes(chart)
	}
	b.sees("#holdout h2", "per unit")
	b.sees("#holdout .badge", "better")
	b.sees("#metrics .guardrail", "margin>=+0%")
	b.sees("#prefers", " where ")
	b.sees("#wiring", "of them learned late")

	// A script that ran would open a dialog, and so stall the test.
	outcome := fmt.Sprintf(`{"id":%q,"context":{%[1]q:%[1]q},"actions":[%[1]q],"chosen":0,"probability":1,"reward":1e6}`, script)
	if status := server.callWith("admin", http.MethodPost, shop+"/outcomes", outcome); status != http.StatusOK {
		t.Fatalf("storing an outcome: %d", status)
	}
	for _, place := range []string{"#actions", "#doing .legend", "#largest summary"} {
		b.sees(place, script)
	}
	b.until(`!$("#view script")`)

	// The keyboard reaches everything, and a refresh takes nothing from it.
	b.tabTo(`.periods a[href$="hour"]`)
	b.do(chromedp.KeyEvent(enter))
	b.sees(".periods [aria-current]", "Hour")
	b.tabTo("#largest details:first-child summary")
	b.do(chromedp.KeyEvent(enter))
	b.changes("#wiring")
	b.sees("#largest details[open] dl", script)
	b.until(`document.activeElement === $("#largest summary")`)

	for _, width := range []int64{320, 390, 1280} {
		b.do(chromedp.EmulateViewport(width, 740), chromedp.Reload()) // which keeps the key and the period
		b.sees(".periods [aria-current]", "Hour")
		b.until(fmt.Sprintf(`document.documentElement.scrollWidth <= %d && $("#working svg").clientWidth > 250`, width))
		b.until(`$("#working text").getBoundingClientRect().height >= 11`)
	}

	if complaints := b.noted(&b.complaints); len(complaints) > 0 {
		t.Errorf("the console has %q", complaints)
	}
	requests := b.noted(&b.requests)
	for _, url := range requests {
		if !strings.HasPrefix(url, server.url+"/") {
			t.Errorf("the page fetched %s", url)
		}
	}
	if len(requests) < 5 {
		t.Errorf("only these requests were seen: %q", requests)
	}

	b.tabTo("#sign-out")
	b.do(chromedp.KeyEvent(enter))
	b.until(`sessionStorage.length === 0 && !document.body.innerText.includes("shop")`)
	b.do(chromedp.KeyEvent("typo" + enter))
	b.sees("#refusal", "not one of this server’s keys")
	b.do(chromedp.KeyEvent("api" + enter))
	b.sees("#refusal", "not read")
	await(t, "the console to tell of the refusals", func() bool { return len(b.noted(&b.complaints)) == 2 })
}

func TestBrowserLeadsANewcomerToABandit(t *testing.T) {
	b, server := openBrowser(t), serve(t)
	b.do(chromedp.Navigate(server.url))
	b.sees("#view h1", "No bandit yet")
	// Each command is copied from the page as the one before has left it.
	for _, step := range []struct{ command, result string }{{"-X PUT", "No decision yet"}, {"/decisions ", "No reward yet"}, {"/rewards ", "came in time\nlast:"}} {
		commands := strings.Split(b.eval(`$("#curl").innerText`), "\n\n")
		server.runLines(t, commands[slices.IndexFunc(commands, func(c string) bool { return strings.Contains(c, step.command) })])
		b.sees("#view", step.result)
	}
	b.until(`!$("#curl")`)

	b.do(chromedp.Click(chromedp.CSS("#pause")))
	server.must(http.MethodPut, shop, `{"default_reward":0}`, nil)
	b.sees("#pause", "Resume")
	b.do(chromedp.Click(chromedp.CSS("#pause")))
	b.sees("#view h1", "Bandits")
	b.do(chromedp.Click(chromedp.CSS("#bandit-shop a")))
	b.sees("#steps", "No decision yet")
	b.eval("history.back()")
	b.sees("#view h1", "Bandits")
	if complaints := b.noted(&b.complaints); len(complaints) > 0 {
		t.Errorf("the console has %q", complaints)
	}

	server.stop()
	b.sees("#trouble", "The server is not answering")
	b.sees("#view", "offers")
}

func TestTheDemoNeedsOnlyAReadKeyAndLeavesNothingBehind(t *testing.T) {
	temporary := t.TempDir()
	if err := build(); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", temporary)
	server := serve(t, "--demo", "BALLAST_READ_KEY=read")
	await(t, "the shop", func() bool { return server.callWith("read", http.MethodGet, shop, "") == http.StatusOK })
	for key, want := range map[string]int{"read": http.StatusOK, "": http.StatusUnauthorized} {
		if status := server.callWith(key, http.MethodGet, "/dashboard/view", ""); status != want {
			t.Errorf("with the key %q the view has status %d", key, status)
		}
	}
	if files, _ := os.ReadDir(temporary); len(files) != 1 {
		t.Errorf("the temporary folder holds %v", files)
	}
	server.stop()
	for _, folder := range []string{temporary, server.cmd.Dir} {
		if files, _ := os.ReadDir(folder); len(files) > 0 {
			t.Errorf("the demo left %v", files)
		}
	}

	cmd := command(t, "serve", "--demo", "--listen", "127.0.0.1:0", "BALLAST_DB=real.db")
	if output, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 2 || !strings.Contains(string(output), "BALLAST_DB") {
		t.Errorf("with a database of the user's, the demo says: %s", output)
	}
}
