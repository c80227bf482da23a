package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

func (b *browser) click(selector string) {
	b.t.Helper()
	b.until(fmt.Sprintf("$(%q)?.checkVisibility()", selector))
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

// fill sets a field of the open dialog.
func (b *browser) fill(name, value string) {
	b.t.Helper()
	b.eval(fmt.Sprintf(`$("dialog[open] [name=%s]").value = %q`, name, value))
}

// confirm agrees to the open dialog, and waits for it to close.
func (b *browser) confirm() {
	b.t.Helper()
	b.click("dialog[open] .primary")
	b.until(`!$("dialog[open]")`)
}

func TestBrowserLetsAnAdminMakeConfirmedChanges(t *testing.T) {
	b, server := openBrowser(t), serve(t, "BALLAST_READ_KEY=read", "BALLAST_ADMIN_KEY=admin")
	signIn := func(key string) {
		b.until(`document.activeElement.id === "key"`)
		b.do(chromedp.KeyEvent(key + enter))
		b.until(`$("#view h1")`)
	}
	b.do(chromedp.EmulateViewport(320, 640), chromedp.Navigate(server.url))
	signIn("read")
	b.until(`!$("#view button")`)
	if status := server.callWith("read", http.MethodPost, "/dashboard/bandits", `{"name":"shop","default_reward":0}`); status != http.StatusForbidden {
		t.Errorf("creating with the read key: %d", status)
	}
	b.click("#sign-out")
	signIn("admin")

	create := func() {
		b.click("[data-opens=create-dialog]")
		b.fill("name", "shop")
	}
	create()
	b.confirm()
	b.sees("#view h1", "shop")
	b.click(".top nav a")
	create()
	b.click("dialog[open] .primary")
	b.sees("dialog[open] .refusal", "a bandit named shop already")
	b.click("dialog[open] [data-closes]")
	b.click("#bandit-shop a")

	learn := func() {
		lines := outcomes(300, func(i int) string {
			return fmt.Sprintf(`"actions":["a","b"],"chosen":%d,"probability":0.5,"reward":%d`, i%2, i%5)
		})
		if status := server.callWith("admin", http.MethodPost, shop+"/outcomes", lines); status != http.StatusOK {
			t.Fatalf("storing outcomes: %d", status)
		}
	}
	learn()
	b.sees("#wiring", "300 learned")

	b.click("[data-opens=freeze-dialog]")
	b.do(chromedp.KeyEvent("\u001b")) // Escape changes nothing
	b.click("[data-opens=holdout-dialog]")
	b.until(`$("dialog[open]").scrollWidth <= 320 && document.documentElement.scrollWidth <= 320`)
	b.fill("holdout", "7")
	b.click("dialog[open] .primary")
	b.sees("dialog[open] .refusal", "holdout needs baseline")
	b.fill("baseline", "a")
	b.fill("holdout_by", "unit")
	b.confirm()
	b.sees("#changes", `holdout set to 7%`)
	b.until(`!$("#changes").innerText.includes("frozen") && $("#settings").textContent.includes('"min_exploration": 0.1')`)

	time.Sleep(time.Second) // the field holds whole seconds
	moment := b.eval(`new Date(Date.now() - new Date().getTimezoneOffset() * 60000).toISOString().slice(0, 19)`)
	learn()
	b.sees("#wiring", "600 learned")
	b.click("[data-opens=rollback-dialog]")
	b.fill("to", moment)
	b.confirm()
	b.sees("#changes", "rolled back")
	b.sees("#wiring", "300 learned")

	for _, want := range []string{"Unfreeze…", "Freeze…"} {
		b.click("[data-opens=freeze-dialog]")
		b.confirm()
		b.sees("[data-opens=freeze-dialog]", want)
	}
	b.sees("#changes", "unfrozen")
	b.until(`$('#working [style*="dasharray:1.5"]') && $('#doing [style*="dasharray:1.5"]')`)
}

// outcomes returns a batch with the given members, made a second apart and
// ending now.
func outcomes(count int, members func(i int) string) string {
	return outcomesUntil(time.Now(), time.Second, count, members)
}

func outcomesUntil(end time.Time, gap time.Duration, count int, members func(i int) string) string {
	var batch strings.Builder
	for i := range count {
		fmt.Fprintf(&batch, "{\"time\":%q,%s}\n", end.Add(time.Duration(i+1-count)*gap).Format(time.RFC3339Nano), members(i))
	}
	return batch.String()
}
