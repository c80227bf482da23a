package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
)

// Callers send each request to any replica until one answers. A replica is
// killed whenever more of the counts has gone.
func TestThreeReplicasUnderLoadAndKillsNeverGiveMoreThanACount(t *testing.T) {
	t.Parallel()
	storetest.EachRoute(t, func(t *testing.T, location string) {
		counts := map[string]int64{"coupon": 300, "gift": 120}
		tr := &traffic{t: t, servers: make([]atomic.Pointer[process], 3)}
		for i := range tr.servers {
			tr.servers[i].Store(serve(t, "--db", location))
		}
		tr.servers[0].Load().must(http.MethodPut, shop,
			`{"default_reward":0,"reward_window":"100ms","frozen":true,"limits":{"coupon":{"count":300},"gift":{"count":120}}}`, nil)
		var told sync.Map // from a decision's id to its actions
		var answers atomic.Int64
		t.Cleanup(tr.stop)
		for caller := range uint64(24) {
			tr.callers.Go(func() {
				random := rand.New(rand.NewPCG(caller, 0))
				for n := 0; !tr.stopping.Load(); n++ {
					id, d := fmt.Sprint(caller, "-", n), new(service.Decision)
					tr.post(random, "/decisions", fmt.Sprintf(`{"id":%q,"slots":%d,"actions":["coupon","gift","mail","none"]}`, id, 1+n%2), d)
					told.Store(id, d.Given())
					answers.Add(1)
				}
			})
		}
		for kill := range 12 {
			await(t, "more decisions", func() bool { return answers.Load() >= int64(90*(kill+1)) })
			tr.servers[kill%3].Load().kill()
			tr.servers[kill%3].Store(serve(t, "--db", location))
		}
		tr.stop()

		server, given := tr.servers[0].Load(), map[string]int64{}
		await(t, "windows to close", func() bool { return server.status().Pending == 0 })
		for text := range bytes.Lines(server.must(http.MethodGet, shop+"/log", "", nil)) {
			var line struct {
				ID      string
				Actions []struct{ ID string }
				Slate   []struct{ Index int }
			}
			if err := json.Unmarshal(text, &line); err != nil {
				t.Fatal(err)
			}
			var ids []string
			for _, slot := range line.Slate {
				ids = append(ids, line.Actions[slot.Index].ID)
				given[line.Actions[slot.Index].ID]++
			}
			if answer, _ := told.LoadAndDelete(line.ID); fmt.Sprint(answer) != fmt.Sprint(ids) {
				t.Errorf("%s gave %v, and its caller was told %v", line.ID, ids, answer)
			}
		}
		for id := range told.Range {
			t.Errorf("%s is not in the log", id)
		}
		for id, usage := range server.status().Usage {
			if given[id] != counts[id] || usage.Used != counts[id] {
				t.Errorf("%s: the log has %d and the status %d, of %d", id, given[id], usage.Used, counts[id])
			}
		}
		t.Logf("%d decisions gave %v, with %d retries", answers.Load(), given, tr.retries.Load())
	})
}
