package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func reproduce(t *testing.T, line string) (status int, stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	status = Run(t.Context(), append([]string{"reproduce"}, strings.Fields(line)...), strings.NewReader(""), &out, &errs)
	return status, out.String(), errs.String()
}

func TestReproducePrintsATableAndWritesAPage(t *testing.T) {
	page := filepath.Join(t.TempDir(), "page.html")
	status, stdout, stderr := reproduce(t, "lower-bound --seeds 2 --rounds 64 --constants theory --report "+page)
	html, err := os.ReadFile(page)
	if status != 0 || stderr != "" || err != nil || !strings.Contains(string(html), "<svg") {
		t.Fatalf("status %d, %v: %s", status, err, stderr)
	}
	for _, want := range []string{"--seeds 2 --rounds 64 --constants theory", "✓ held: 0", "? cannot tell: 2", "This run is shortened", "bound on sum", "catoni-oful"} {
		if !strings.Contains(stdout, want) || !strings.Contains(string(html), want) {
			t.Errorf("the table or the page lacks %q", want)
		}
	}
}

func TestReproduceGivesOneResultForOneSeed(t *testing.T) {
	const line = "variance --seeds 2 --rounds 20 --json --seed "
	_, first, _ := reproduce(t, line+"7")
	_, again, _ := reproduce(t, line+"7")
	_, other, _ := reproduce(t, line+"8")
	var a, b struct{ Sections json.RawMessage }
	if json.Unmarshal([]byte(first), &a) != nil || json.Unmarshal([]byte(other), &b) != nil {
		t.Fatalf("not JSON: %s", first)
	}
	if first != again || string(a.Sections) == string(b.Sections) {
		t.Error("the result does not depend on the seed alone")
	}
}

func TestReproduceRefusesWrongCalls(t *testing.T) {
	for line, want := range map[string]string{
		"":                        "name one study",
		"ranges":                  "lower-bound",
		"range --seeds 1":         "seeds is 1",
		"range --rounds -5":       "rounds is -5",
		"range --constants paper": "practical or theory",
	} {
		if status, stdout, stderr := reproduce(t, line); status != 2 || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("%q: status %d: %s", line, status, stderr)
		}
	}
}
