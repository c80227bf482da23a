package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast/internal/server"
	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
)

func eachDatabase(b *testing.B, run func(*testing.B, api)) {
	for name, location := range map[string]func(testing.TB) string{"sqlite": storetest.SQLite, "postgres": storetest.Postgres} {
		b.Run(name, func(b *testing.B) {
			svc, err := service.Start(b.Context(), storetest.Open(b, location(b)), service.Options{})
			if err != nil {
				b.Fatal(err)
			}
			defer svc.Close()
			served := httptest.NewServer(server.New(svc, server.Options{}))
			defer served.Close()
			run(b, api{b, served.URL})
		})
	}
}

// BenchmarkIdle gives the share of a core that a replica uses with no traffic,
// when each bandit has a pending decision. Run it with -benchtime 1x.
func BenchmarkIdle(b *testing.B) {
	const idle = 10 * time.Second
	eachDatabase(b, func(b *testing.B, api api) {
		made := 0
		for _, bandits := range []int{1, 2000} {
			for ; made < bandits; made++ {
				api.must(http.MethodPut, fmt.Sprint(shop, made), `{"default_reward":0,"reward_window":"7d","retention":"30d"}`, nil)
				api.must(http.MethodPost, fmt.Sprint(shop, made, "/decisions"), `{"actions":["a"]}`, nil)
			}
			time.Sleep(35 * time.Second) // for the first snapshots
			before := cpuTime(b)
			time.Sleep(idle)
			b.ReportMetric(100*float64(cpuTime(b)-before)/float64(idle), fmt.Sprintf("%%-core-with-%d", bandits))
		}
	})
}

// BenchmarkExportByTime asks a log of a million rows for times in which it has none.
func BenchmarkExportByTime(b *testing.B) {
	eachDatabase(b, func(b *testing.B, api api) {
		api.must(http.MethodPut, shop, `{"default_reward":0,"frozen":true}`, nil)
		batch := strings.Repeat(`{"actions":["a"],"chosen":0,"reward":1}`+"\n", 50_000)
		for range 20 {
			api.must(http.MethodPost, shop+"/outcomes", batch, nil)
		}
		await(b, "the fold", func() bool { return api.status().Lag == 0 })
		for key, value := range map[string]string{"from": "2200-01-01", "to": "2000-01-01"} {
			start := time.Now()
			api.must(http.MethodGet, shop+"/log?"+key+"="+value, "", nil)
			b.ReportMetric(time.Since(start).Seconds()*1000, key+"-ms")
		}
	})
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
