package logs

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/feature"
)

func TestUnitsAndMetrics(t *testing.T) {
	const export = `{"unit":"ann","actions":["a"],"chosen":0,"reward":1,"metrics":{"margin":2,"other":9},"late_rewards":[{"value":0,"metrics":{"margin":-0.5}}]}
{"unit":"ann","actions":["a"],"chosen":0,"reward":1}`
	for _, c := range []struct {
		text, cells string
		ignore      []string
		clustered   bool
	}{
		{export, "[{margin 1.5}][]", nil, true},
		{"Unit;margin;action;reward\nann;1,5;a;1\nann;;a;1\n", "[{margin 1.5}][{margin }]", nil, true},
		{"user_id,margin,action,reward\n7,true,a,1\n7,0,a,1\n", "[{margin 1}][{margin 0}]", []string{"user_id"}, true},
		{"unit,margin,action,reward\nkg,1,a,1\nkg,2,a,1\n", "[{margin 1}][{margin 2}]", []string{"unit"}, false},
	} {
		log, err := Open([]string{"-"}, Options{Stdin: strings.NewReader(c.text), ByUnit: true, Metrics: []string{"margin"}, Ignore: c.ignore})
		if err != nil {
			t.Fatal(err)
		}
		cells, clusters, features := "", map[uint64]bool{}, 0
		err = log.Each(t.Context(), func(e *Event) error {
			cells, clusters[e.Cluster], features = cells+fmt.Sprint(e.Aside), true, features+len(e.Context.Items())
			return nil
		})
		log.Close()
		if err != nil || cells != c.cells || len(clusters) != 1 || clusters[0] == c.clustered || features > 0 {
			t.Errorf("%.30q: cells %s, clusters %v, %d features: %v", c.text, cells, clusters, features, err)
		}
	}
}

func TestASpoolKeepsMoreNamesThanItHolds(t *testing.T) {
	spool, contexts := NewSpool(), []*feature.Set(nil)
	defer spool.Close()
	for i := range 60 {
		context, err := feature.Freeze(ballast.Features{"id": fmt.Sprint(i, strings.Repeat("x", maxItemBytes/50)), fmt.Sprint("n", i): i, "kind": "a"})
		if err := errors.Join(err, spool.Add(&Event{Line: i, Context: context})); err != nil {
			t.Fatal(err)
		}
		contexts = append(contexts, context)
	}
	seen := 0
	err := spool.Each(func(e Event) (bool, error) {
		seen++
		return slices.Equal(e.Context.Items(), contexts[e.Line].Items()), nil
	})
	if err != nil || seen != len(contexts) {
		t.Errorf("event %d differs: %v", seen, err)
	}
}
