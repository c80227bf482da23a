package e2e

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/ballast-bandits/ballast/internal/server"
	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
)

const batchLines = 1000

// BenchmarkLoadRewards gives b.N pending decisions a reward each in single calls,
// and as many in batches, in turns. Single calls come over 64 connections, and
// batches over two, so that one is decoded while the other is stored.
//
//	go test ./internal/server/e2e -run '^$' -bench LoadRewards -benchtime 50000x
func BenchmarkLoadRewards(b *testing.B) {
	b.Run("sqlite", func(b *testing.B) { benchmarkRewards(b, storetest.SQLite) })
	b.Run("postgres", func(b *testing.B) { benchmarkRewards(b, storetest.Postgres) })
}

func benchmarkRewards(b *testing.B, newDatabase func(testing.TB) string) {
	perSlice := b.N / slicesOfRun / batchLines * batchLines
	if perSlice == 0 {
		return
	}
	svc, err := service.Start(b.Context(), storetest.Open(b, newDatabase(b)), service.Options{})
	if err != nil {
		b.Fatal(err)
	}
	defer svc.Close()
	served := httptest.NewUnstartedServer(nil)
	go func() { _ = server.New(svc, server.Options{}).Serve(b.Context(), served.Listener, nil) }()
	address := served.Listener.Addr()
	api, offers := api{b, "http://" + address.String()}, loadOffers()
	api.must(http.MethodPut, shop, `{"default_reward":0,"reward_window":"7d"}`, nil)

	var singles, batches, alone tally
	for slice := range slicesOfRun {
		id := func(kind, i int) string { return fmt.Sprintf("%02d-%d-%08d", slice, kind, i) }
		for kind := range 3 {
			share(b, address, connections, perSlice, func(c *leanClient, i int) error {
				return c.post(shop+"/decisions", `{"id":"`+id(kind, i)+`",`, offers[i%len(offers)])
			})
		}
		single := func(kind int) func(*leanClient, int) error {
			return func(c *leanClient, i int) error {
				return c.post(shop+"/decisions/"+id(kind, i)+"/rewards", `{"id":"order","value":`, "12.5")
			}
		}
		singles.time(api, perSlice, func() { share(b, address, connections, perSlice, single(0)) })
		alone.time(api, perSlice/10, func() { share(b, address, 2, perSlice/10, single(1)) })
		batches.time(api, perSlice, func() {
			share(b, address, 2, perSlice/batchLines, func(c *leanClient, batch int) error {
				var lines strings.Builder
				for i := range batchLines {
					lines.WriteString(`{"decision":"` + id(2, batch*batchLines+i) + `","id":"order","value":12.5}` + "\n")
				}
				return c.post(shop+"/rewards", strings.TrimSuffix(lines.String(), "}\n"), "")
			})
		})
	}
	if stored, sent := api.status().Rewards, singles.count+alone.count+batches.count; stored != int64(sent) {
		b.Fatalf("%d rewards are stored, of %d", stored, sent)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(singles.rate(), "single/s")
	b.ReportMetric(batches.rate(), "batched/s")
	b.ReportMetric(batches.rate()/singles.rate(), "times-64-conns")
	b.ReportMetric(batches.rate()/alone.rate(), "times-2-conns")
	b.ReportMetric(singles.cpu/batches.cpu, "times-by-cpu")
	b.ReportMetric(1e6*batches.cpu/float64(batches.count), "cpu-µs")
}

// share makes so many calls over so many connections.
func share(b *testing.B, address net.Addr, conns, calls int, call func(c *leanClient, i int) error) {
	var next atomic.Int64
	var group errgroup.Group
	for range conns {
		group.Go(func() error {
			conn, err := net.Dial("tcp", address.String())
			if err != nil {
				return err
			}
			defer conn.Close()
			c := &leanClient{conn: conn, reader: bufio.NewReader(conn)}
			for i := int(next.Add(1) - 1); i < calls && err == nil; i = int(next.Add(1) - 1) {
				err = call(c, i)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		b.Fatal(err)
	}
}
