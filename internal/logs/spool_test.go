package logs

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/logs/extsort"
)

func replayed(t *testing.T, spool *Spool, events []Event) (again []Event) {
	t.Helper()
	defer spool.Close()
	for i := range events {
		if err := spool.Add(&events[i]); err != nil {
			t.Fatal(err)
		}
	}
	if err := spool.Each(func(e Event) (bool, error) { again = append(again, e); return true, nil }); err != nil {
		t.Fatal(err)
	}
	return again
}

func TestSpool(t *testing.T) {
	events := make([]Event, 3000)
	for i := range events {
		// So many distinct actions do not all stay in memory.
		action := ballast.Action{Features: ballast.Features{"name": strings.Repeat("x", 500) + strconv.Itoa(i)}}
		events[i] = Event{Line: i, Actions: []ballast.Action{{ID: "a"}, action}, Chosen: 1, Action: action, Reward: float64(i), Cluster: uint64(i%100 + 1)}
	}
	small := func(s *Spool) *Spool { s.sorter = extsort.New(4096); return s }
	if show(replayed(t, small(NewSpool()), events)) != show(events) {
		t.Error("the events came back changed")
	}
	for _, spool := range []*Spool{NewShuffledSpool(1), small(NewShuffledSpool(1))} {
		shuffled := replayed(t, spool, events)
		clusters := slices.CompactFunc(slices.Clone(shuffled), func(a, b Event) bool { return a.Cluster == b.Cluster })
		if len(clusters) != 100 || slices.IsSortedFunc(clusters, func(a, b Event) int { return int(a.Cluster) - int(b.Cluster) }) {
			t.Errorf("100 clusters came in %d stretches, or in order", len(clusters))
		}
		slices.SortFunc(shuffled, func(a, b Event) int { return a.Line - b.Line })
		if show(shuffled) != show(events) {
			t.Error("the shuffle changed the events")
		}
	}
}
