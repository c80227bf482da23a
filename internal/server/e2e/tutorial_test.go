package e2e

import (
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestTheTutorialGoesFromALogToALiveTest(t *testing.T) {
	// What each command prints. The learner's exact figures are free to change.
	conclusions := map[string][]string{
		"ballast simulate revenue --seed 4 --rounds 30000": {`device,member,visits,action,probability,reward`},
		"ballast evaluate shop.csv":                        {`(?m)^Ballast's learner .* better$`, `Personalising pays`, `always:upgrade cannot be told apart from always:ten-off`},
		"ballast explain":                                  {`(?m)^device is desktop .*upgrade .* better$`, `(?m)^device is not desktop .* ten-off .* better$`},
		"ballast plan":                                     {`or 4 days`},
		"ballast predict":                                  {`ann,upgrade\nbob,ten-off`},
		"/units/ann/rewards":                               {`"probability":`, `"accepted"`},
		"ballast evaluate live.jsonl":                      {`(?m)^logged .* better$`},
		"-X PATCH":                                         {`"decisions":8001,`, `"unseen_features":0,`},
	}
	blocks := shellBlocks(t, "docs/tutorial.md", "")
	visitors := filepath.Join(t.TempDir(), "visitors")
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-o", visitors, "../../../examples/visitors").CombinedOutput(); err != nil {
		t.Fatalf("building visitors: %v\n%s", err, output)
	}
	server := serve(t)
	for _, block := range blocks {
		if strings.HasPrefix(block, "go install ") || block == "ballast serve\n" {
			continue // done above
		}
		if strings.Contains(block, "-X PATCH") { // which starts the comparison afresh
			page := server.must(http.MethodGet, "/dashboard/view?bandit=offers", "", nil)
			if verdict := holdoutVerdict.FindSubmatch(page); verdict == nil || string(verdict[1]) != "better" {
				t.Errorf("the dashboard does not call the bandit better than its holdout:\n%.3000s", page)
			}
		}
		output := server.runLines(t, `visitors() { '`+visitors+`' "$@"; }; `+block)
		t.Logf("%s\n%s", block, output)
		for command, patterns := range conclusions {
			if strings.Contains(block, command) {
				expectAll(t, output, patterns...)
				delete(conclusions, command)
			}
		}
	}
	for command := range conclusions {
		t.Errorf("the tutorial no longer has %q", command)
	}
}

var holdoutVerdict = regexp.MustCompile(`(?s)Lift over the holdout.*?>\s*(better|worse|the same|not enough data)`)

func expectAll(t *testing.T, output string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(output) {
			t.Errorf("nothing matches %s in:\n%s", pattern, output)
		}
	}
}
