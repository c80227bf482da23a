package e2e

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

var reportShots = flag.String("report-shots", "", "a folder for TestBrowserReadsReports to save its screenshots in")

// a4 is the width of the printed area, in CSS pixels: 186 mm.
const a4 = 703

const campaign = "2025-spring-newsletter-subject-line-with-a-very-long-name-"

// longNamesLog has actions whose names differ only at the end, and rewards in
// the billions. Older visitors prefer B, and the rest A.
func longNamesLog() string {
	random, log := rand.New(rand.NewPCG(1, 2)), []string{"age,action,spend"}
	for range 3000 {
		age, action := 18+random.IntN(48), random.IntN(3)
		spend := 5e9 * math.Exp(0.7*random.NormFloat64())
		if action == (age-18)/32 {
			spend *= 2
		}
		log = append(log, fmt.Sprintf("%d,%s%c,%.0f", age, campaign, 'A'+action, spend))
	}
	return strings.Join(log, "\n")
}

// Each script returns what is wrong, or nothing. clipped finds cells that reach
// past the page or their box, and numbers that are broken over two lines.
const (
	clipped = `[...document.querySelectorAll("td, figure, dd")].filter(e => e.checkVisibility() &&
		(e.getBoundingClientRect().right > innerWidth || e.scrollWidth > e.clientWidth + 1)).map(e => e.innerText)
		.concat([...document.querySelectorAll(".scroll, html")].filter(e => e.scrollWidth > e.clientWidth).map(e => e.tagName + " scrolls"))
		.concat([...document.querySelectorAll("td:not(.text)")].flatMap(td => [...td.textContent.matchAll(/\S+/g)].filter(m => {
			const range = document.createRange();
			range.setStart(td.firstChild, m.index);
			range.setEnd(td.firstChild, m.index + m[0].length);
			return range.getClientRects().length > 1;
		}).map(m => m[0] + " is broken")))`
	hiddenCells = `[...document.querySelectorAll("th, td:not(:empty)")].filter(e => !e.checkVisibility() || e.clientWidth < 10).map(e => e.textContent)`
	farVerdicts = `[...document.querySelectorAll("td.verdict:not(:empty)")].filter(e =>
		e.getBoundingClientRect().bottom - e.previousElementSibling.getBoundingClientRect().top > 120).map(e => e.parentNode.innerText)`
	smallText = `[...document.querySelectorAll("figure text")].filter(e =>
		parseFloat(getComputedStyle(e).fontSize) * Math.abs(e.getScreenCTM().a || e.getScreenCTM().b) < 11).map(e => e.textContent)`
	brightness = `getComputedStyle(%s).%s.match(/\d+/g).slice(0, 3).reduce((sum, v) => sum + v / 3, 0)`
)

func (b *browser) emulate(width int64, media, scheme, shot string) {
	b.t.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: media, Features: features}); err != nil {
		b.t.Fatal(err)
	}
	b.do(chromedp.EmulateViewport(width, 800))
	if *reportShots == "" {
		return
	}
	image, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
	if err == nil {
		err = os.WriteFile(filepath.Join(*reportShots, fmt.Sprintf("%s-%d.png", shot, width)), image, 0o600)
	}
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *browser) findsNothing(where string, scripts ...string) {
	b.t.Helper()
	for _, script := range scripts {
		if faults := b.eval(script); faults != "" {
			b.t.Errorf("%s: %s", where, faults)
		}
	}
}

func TestBrowserReadsReports(t *testing.T) {
	b, folder := openBrowser(t), t.TempDir()
	log := filepath.Join(folder, "offers.csv")
	if err := os.WriteFile(log, []byte(longNamesLog()), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		words    []string
		verdicts bool
		answer   string
	}{
		{[]string{"evaluate", log, "--reward", "spend", "--guardrail", "spend>=-1%"}, true, "would have done better"},
		{[]string{"explain", log, "--reward", "spend"}, true, "depends on age"},
		{[]string{"plan", log, "--reward", "spend"}, false, "A test needs about"},
		{[]string{"simulate", "revenue", "--rounds", "300", "--seeds", "3"}, false, "least regret"},
	} {
		name, page := c.words[0], filepath.Join(folder, c.words[0]+".html")
		if output, err := command(t, append(c.words, "--report", page)...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		b.do(chromedp.Navigate("file://" + page))
		b.sees(".answer", c.answer)
		if strings.Contains(b.eval("document.documentElement.outerHTML"), folder) {
			t.Errorf("%s shows the log's folder", name)
		}
		if c.verdicts {
			b.sees("td.verdict.good", "better")
			b.sees("table", campaign+"B")
			b.sees(".bars", campaign+"B")
		}
		b.emulate(a4, "print", "dark", name)
		b.findsNothing(name+" on paper", clipped, hiddenCells)
		b.until(fmt.Sprintf(brightness, "document.body", "color") + " < 80")

		b.emulate(390, "screen", "light", name)
		b.findsNothing(name+" on a phone", clipped, farVerdicts, smallText)

		b.emulate(768, "screen", "light", name)
		b.findsNothing(name+" on a tablet", clipped, farVerdicts, smallText)

		b.emulate(1280, "screen", "dark", name)
		b.findsNothing(name+" on a desk", clipped, hiddenCells, smallText)
		b.until(fmt.Sprintf(brightness, "document.body", "backgroundColor") + " < 60")
		b.until(`![...document.querySelectorAll("figure path")].some(e => getComputedStyle(e).fill === "rgb(255, 255, 255)")`)
		b.until(fmt.Sprintf(brightness, `$("figure text")`, "fill") + " > 150")
	}
	if complaints := b.noted(&b.complaints); len(complaints) > 0 {
		t.Errorf("the console has %q", complaints)
	}
}
