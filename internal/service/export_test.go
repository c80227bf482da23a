package service_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast/internal/service"
)

func TestAnExportByTimeIsTheWholeLogFiltered(t *testing.T) {
	onEach(t, `{"default_reward":0,"policy":"uniform"}`, func(r replica) {
		hour := func(h int) time.Time { return epoch.Add(time.Duration(h) * time.Hour) }
		// Runs longer than a page, with stragglers from the past and the future.
		for _, straggler := range []int{3, -5, 0, 1} {
			plain := strings.Repeat(`{"actions":["a"],"chosen":0,"reward":1}`+"\n", 300)
			r.importLines(plain + fmt.Sprintf(`{"time":%q,"actions":["a"],"chosen":0,"reward":2}`+"\n", hour(straggler).Format(time.RFC3339)) + plain)
			r.pass(time.Hour)
		}
		all := r.export(service.Range{})
		for _, part := range []service.Range{
			{From: hour(3)}, {From: hour(4)}, {From: hour(1), To: hour(2)}, {To: hour(0)}, {To: hour(1), After: 700},
			{From: hour(1).Add(time.Nanosecond), To: hour(2).Add(time.Nanosecond)},
		} {
			want := slices.DeleteFunc(slices.Clone(all), func(line service.Logged) bool {
				return line.Sequence <= part.After || line.Time.Before(part.From) || !part.To.IsZero() && !line.Time.Before(part.To)
			})
			if got := r.export(part); !slices.EqualFunc(got, want, func(x, y service.Logged) bool { return x.ID == y.ID }) {
				r.Errorf("%v: got %d lines, want %d", part, len(got), len(want))
			}
		}
	})
}

func TestAnExportSaysWhatRetentionHasRemoved(t *testing.T) {
	onEach(t, `{"default_reward":0,"retention":"1h"}`, func(r replica) {
		r.teach(r.newLinUCB(), 1, 9)
		r.model()
		r = r.restart()
		overtaken, err := r.Export(r.Context(), "shop", service.Range{Strict: true})
		r.ok(err)
		r.pass(2 * time.Hour)
		r.await("pruning", func() bool { return r.status().Oldest == 11 })
		r.refused(overtaken.Each(r.Context(), func(service.Logged) error { return nil }), service.Pruned, "1 to 10")

		export, err := r.Export(r.Context(), "shop", service.Range{After: 4})
		r.ok(err)
		r.same("the oldest, and those missed", []int64{export.Oldest, export.Missed}, []int64{11, 6})
		_, err = r.Export(r.Context(), "shop", service.Range{After: 4, Strict: true})
		r.refused(err, service.Pruned, "after=10")
		r.export(service.Range{After: 10, Strict: true})
	})
}
