package e2e

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
)

var wideOutcomes = flag.Int("wide-outcomes", 0, "how many outcomes of 5,000 actions to learn in 512 MiB; 200000 takes minutes")

// serveIn512MiB has the kernel refuse the server any more writable memory than
// that. The server is told the limit that it would take from such a container.
func serveIn512MiB(t *testing.T, location string) *process {
	cmd := serveCommand(t, "--db", location)
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -d 524288 && exec "$@"`, "sh"}, cmd.Args...)
	cmd.Env = append(cmd.Env, fmt.Sprint("GOMEMLIMIT=", 512<<20*8/10))
	return launch(t, cmd)
}

// wideOffer has 60 features, and five of 5,000 actions.
func wideOffer(random *rand.Rand) (members string, first float64) {
	var features, actions []string
	for f := range 60 {
		value := random.NormFloat64()
		if f == 0 {
			first = value
		}
		features = append(features, fmt.Sprintf(`"f%d":%.3f`, f, value))
	}
	for start, a := random.IntN(5000), 0; a < 5; a++ {
		actions = append(actions, fmt.Sprintf(`"item%d"`, (start+a)%5000))
	}
	return `"context":{` + strings.Join(features, ",") + `},"actions":[` + strings.Join(actions, ",") + `]`, first
}

func TestAModelOf5000ActionsGrowsAndRestartsIn512MiB(t *testing.T) {
	if *wideOutcomes == 0 {
		t.Skip("needs -wide-outcomes")
	}
	const batch = 10_000
	storetest.Each(t, func(t *testing.T, location string) {
		server, random := serveIn512MiB(t, location), rand.New(rand.NewPCG(1, 1))
		server.must(http.MethodPut, shop, `{"default_reward":0}`, nil)
		settle := func(when string) []byte {
			for server.status().Lag > 0 {
				time.Sleep(200 * time.Millisecond)
			}
			model := server.must(http.MethodGet, shop+"/model", "", nil)
			t.Logf("%s: a file of %d MiB, and a peak of %d MiB", when, len(model)>>20, server.peakMiB())
			return model
		}
		for sent := 0; sent < *wideOutcomes; sent += batch {
			var lines strings.Builder
			for range batch {
				offer, signal := wideOffer(random)
				fmt.Fprintf(&lines, "{%s,\"chosen\":0,\"reward\":%.3f}\n", offer, signal+random.ExpFloat64())
			}
			server.must(http.MethodPost, shop+"/outcomes", lines.String(), nil)
		}
		want := settle("after learning")
		for _, end := range []func(*process){(*process).kill, (*process).stop} {
			end(server)
			server = serveIn512MiB(t, location)
			await(t, "the model to load", func() bool {
				_, err := server.call(http.MethodGet, shop, "", nil)
				return err == nil
			})
			if !bytes.Equal(settle("after a restart"), want) {
				t.Error("the model has changed")
			}
		}
		server.must(http.MethodPut, shop+"/model", string(want), nil)
		settle("after an upload")
		offer, _ := wideOffer(random)
		server.must(http.MethodPost, shop+"/decisions", "{"+offer+"}", nil)
		if got := server.status(); got.Learned < int64(*wideOutcomes) || server.metric("ballast_bad_snapshots_total") != 0 {
			t.Errorf("the status is %+v", got)
		}
	})
}
