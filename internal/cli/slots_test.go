package cli

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// pageLog shows three of four stories at random, in places from 1. The middle
// place counts most, and the stories rise in worth from a to d.
func pageLog(pages int) string {
	random, log := rand.New(rand.NewPCG(1, 2)), new(strings.Builder)
	log.WriteString("action,place,probability,reward\n")
	for range pages {
		for slot, story := range random.Perm(4)[:3] {
			fmt.Fprintf(log, "%c,%d,0.25,%.2f\n", 'a'+story, slot+1, []float64{2, 4, 1}[slot]*float64(1+story)+random.NormFloat64())
		}
	}
	return log.String()
}

func TestATrainedModelFillsSlots(t *testing.T) {
	t.Chdir(t.TempDir())
	onLog(t, 0, pageLog(600), "train - --slot place --out m")
	const predict = "predict --model m - --greedy --slots "
	stdout, stderr := onLog(t, 0, `{"context":{}}`, predict+"3")
	if want := "line,slot,index,action,probability,probability:a,probability:b,probability:c,probability:d\n" +
		"1,0,2,c,1,0,0,1,0\n1,1,3,d,1,0,0,0,1\n1,2,1,b,1,0,1,0,0\n"; stdout != want || stderr != "" {
		t.Errorf("got %s%s", stdout, stderr)
	}
	stdout, _ = onLog(t, 0, `{"context":{}}`, predict+"2 --json --scores")
	if !strings.HasPrefix(stdout, `{"line":1,"index":2,"action":{"id":"c"},"probability":1,"slate":[{"index":2,"action":{"id":"c"},"probability":1},{"index":3,`) {
		t.Errorf("got %s", stdout)
	}
	if _, stderr = onLog(t, 1, `{"context":{}}`, predict+"5"); !strings.Contains(stderr, "5 slots cannot be filled from 4 actions") {
		t.Errorf("got %s", stderr)
	}
}
