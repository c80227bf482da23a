package cli

import (
	"strings"
	"testing"
)

func TestOrdinaryMistakesAreNamed(t *testing.T) {
	t.Chdir(t.TempDir())
	log := "action,reward\n" + strings.Repeat("mail,1\nnone,0\nmail,3\nnone,0.5\n", 50)
	onLog(t, 0, log, "train - --out default")
	onLog(t, 0, log, "train - --out linucb --policy linucb")
	row := func(id string) string {
		return `{"actions":[{"id":"none","reward":0},{"id":"` + id + `","reward":1}]}` + "\n"
	}
	const twoSpellings, newAction = `"mail" and "MAIL" count as two`, `never saw actions such as ["MAIL"]`
	for _, c := range []struct {
		line, stdin string
		status      int
		want        string // on standard error, which is otherwise empty
	}{
		{"simulate -", row("mail") + row("mail"), 0, ""},
		{"simulate -", row("mail") + row("MAIL"), 0, twoSpellings},
		{"simulate - --json", "reward:mail,reward:Mail.\n1,2\n", 0, `"mail" and "Mail." count as two`},
		{"simulate -", log, 1, "goes to `ballast evaluate`"},
		{"predict - --model default", row("mail"), 0, ""},
		{"predict - --model default", row("MAIL"), 0, newAction},
		{"predict - --model default --actions MAIL,none", `{"context":{}}`, 0, newAction},
		{"predict - --model linucb", row("mail") + row("MAIL"), 0, twoSpellings},
		{"evaluate - --cluster unit", `{"actions":["a"],"chosen":0,"reward":1}`, 1, "for --cluster to group by"},
		{"evaluate - --ignore a, b", log, 2, `"b" is not a file or folder`},
	} {
		_, stderr := onLog(t, c.status, c.stdin, c.line)
		if !strings.Contains(stderr, c.want) || c.want == "" && stderr != "" {
			t.Errorf("%s: got %q, want %q", c.line, stderr, c.want)
		}
	}
}

func TestVersionIsAFlagToo(t *testing.T) {
	command, _ := onLog(t, 0, "", "version")
	if flag, _ := onLog(t, 0, "", "--version"); flag != command || !strings.Contains(flag, "model format 3") {
		t.Errorf("the flag prints %q and the command %q", flag, command)
	}
}
