package e2e

import (
	"errors"
	"flag"
	"math/rand/v2"
	"net/http"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
)

var kills = flag.Int("kills", 20, "how many times to kill the server under load")

func TestNothingAcknowledgedIsLostInKills(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, location string) {
		server := serve(t, "--db", location)
		tr := startTraffic(t, server)
		restart := func(end func()) {
			end()
			server = serve(t, "--db", location)
			tr.servers[0].Store(server)
		}
		random := rand.New(rand.NewPCG(1, 1))
		for kill := range *kills {
			if kill%7 == 6 {
				tr.awaitVisits(50)
				restart(server.stop) // which leaves a snapshot for later recoveries to start from
			}
			tr.awaitVisits(20 + random.IntN(max(40, 6000 / *kills)))
			restart(server.kill)
		}
		tr.verify()
	})
}

func TestThreeReplicasOutliveAKillAndARestartOfPostgreSQL(t *testing.T) {
	t.Parallel()
	cluster := storetest.NewCluster(t)
	location := cluster.Database(t)
	replicas := []*process{serve(t, "--db", location), serve(t, "--db", location), serve(t, "--db", location)}
	tr := startTraffic(t, replicas...)
	tr.awaitVisits(500)
	replicas[1].kill()
	tr.awaitVisits(500)

	cluster.Crash()
	survivor := replicas[0]
	for path, method := range map[string]string{shop + "/decisions": http.MethodPost, "/readyz": http.MethodGet} {
		_, err := survivor.call(method, path, `{"actions":["a"]}`, nil)
		if r, ok := errors.AsType[*refused](err); !ok || r.status != http.StatusServiceUnavailable || r.header.Get("Retry-After") == "" {
			t.Errorf("%s in the outage: got %v", path, err)
		}
	}
	survivor.must(http.MethodGet, "/healthz", "", nil)
	if survivor.metric("ballast_database_up") != 0 {
		t.Error("the metrics miss the outage")
	}
	if err := cluster.Start(); err != nil {
		t.Fatal(err)
	}
	tr.awaitVisits(500)
	tr.servers[1].Store(serve(t, "--db", location))
	tr.awaitVisits(500)
	tr.verify()
	survivor.must(http.MethodGet, "/readyz", "", nil)

	// Any call brings a replica up to date, so each try needs a new outcome.
	for wait := 25 * time.Millisecond; wait < time.Minute; wait *= 2 {
		survivor.must(http.MethodPost, shop+"/outcomes", `{"actions":["a"],"chosen":0,"reward":1}`, nil)
		want := survivor.status().ModelVersion
		time.Sleep(wait)
		var d service.Decision
		replicas[2].must(http.MethodPost, shop+"/decisions", `{"actions":["a"]}`, &d)
		if d.ModelVersion >= want {
			t.Logf("an idle replica had another's outcome in its model after %v", wait)
			return
		}
	}
	t.Error("an idle replica does not follow the others")
}
