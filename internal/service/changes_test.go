package service_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast/internal/service"
)

func (r replica) changes(after int64) (lines []service.Logged) {
	r.Helper()
	export, err := r.Changed(r.Context(), "shop", &after)
	r.ok(err)
	r.ok(export.EachChange(r.Context(), func(line service.Logged) error {
		lines = append(lines, line)
		return nil
	}))
	return lines
}

func (r replica) changesAre(after int64, want ...string) {
	r.Helper()
	var got []string
	for _, line := range r.changes(after) {
		got = append(got, fmt.Sprint(line.Sequence, " ", line.ID, " ", *line.Reward, map[bool]string{true: " undone"}[line.Undone]))
	}
	r.same(fmt.Sprint("the changes after ", after), got, want)
}

func TestEachChangedLineComesOnceAsItStands(t *testing.T) {
	onEach(t, plain, func(r replica) {
		for _, id := range []string{"a", "b", "c"} { // entries 2, 3 and 4
			r.decide(id)
			r.closeWindows()
		}
		r.reward("a", `{"id":"order","value":30}`, accepted)
		r.reward("a", `{"id":"refund","value":-10}`, accepted)
		r.changesAre(0, "3 b 0", "4 c 0", "6 a 20")
		r.changesAre(6)

		r.rollBack(2) // entry 7. A reader that stops within it reads it again.
		r.changesAre(6, "6 b 0 undone", "6 c 0 undone", "7 a 0")
		r.reward("b", `{"value":5}`, late)
		r.changesAre(0, "6 c 0 undone", "7 a 0", "8 b 0 undone")
		r.rollBack(5)
		r.changesAre(8, "8 c 0", "8 a 30", "9 b 0")

		_, err := r.Changed(r.Context(), "shop", new(int64(99)))
		r.refused(err, service.Pruned, "restored")
		r.patch(`{"retention":"1h"}`)
		r.model()
		r = r.restart()
		r.pass(2 * time.Hour)
		r.await("pruning", func() bool { return r.status().Oldest > 10 })
		_, err = r.Changed(r.Context(), "shop", new(int64(8)))
		r.refused(err, service.Pruned, "after=10")
		r.changesAre(9)
	})
}
